"""Timings of the product beside its peers and floors. `python -m benchmarks` prints them all."""
