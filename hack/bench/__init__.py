"""The benchmarks. docs/performance.md explains them and holds their figures."""
