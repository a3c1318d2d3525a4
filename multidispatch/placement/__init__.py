"""Which clusters to offer a Workload to, and why not the others. No I/O."""
