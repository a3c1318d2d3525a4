"""One Kueue job queue for a fleet of Kubernetes clusters."""
