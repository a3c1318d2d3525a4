"""The objects we read and write: Kueue's, our own, and the settings."""
