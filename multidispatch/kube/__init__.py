"""Kubernetes plumbing that knows nothing of Kueue."""
