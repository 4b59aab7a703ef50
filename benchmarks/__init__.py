"""Benchmarks: `python -m benchmarks.NAME DATA_FOLDER`. See docs/evidence/benchmarks.md."""
