"""Benchmarks. Run one as `python -m benchmarks.NAME DATA_FOLDER`; docs/benchmarks.md has more."""
