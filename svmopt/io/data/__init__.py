"""Data files: LIBSVM's format, and CSV."""
