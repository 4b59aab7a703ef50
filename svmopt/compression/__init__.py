"""Smaller models from larger ones: `sparsification` keeps to the rows, `distillation` does not."""
