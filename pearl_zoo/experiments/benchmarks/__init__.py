"""The benchmarks of speed and of scores."""
