"""The release. It stands here so that every floor can import it."""

__version__ = "0.1.0"
