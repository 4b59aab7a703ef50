"""Losses and penalties, a file each."""
