"""Plumbing that knows nothing of support vector machines: arrays, checks, threads and printing."""
