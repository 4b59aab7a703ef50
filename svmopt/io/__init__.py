"""Reading data, and storing models."""
