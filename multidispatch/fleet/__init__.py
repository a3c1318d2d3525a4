"""The clusters as we see them: connections, health and caches."""
