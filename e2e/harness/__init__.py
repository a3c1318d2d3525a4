"""What the end-to-end tests, the chaos run and the benchmarks share."""
