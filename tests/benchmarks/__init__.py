"""Scripts that print timings and errors: `python -m tests.benchmarks.NAME`."""
