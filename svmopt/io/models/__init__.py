"""Stored models and proofs: our own formats, and those of other tools."""
