"""Logs of jobs on workers, as an aggregated API of the manager."""
