"""Measurements. Each module runs alone; `python -m benchmarks` runs them all. See docs/benchmarks.md."""
