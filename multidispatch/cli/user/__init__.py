"""The commands that only read, and need access to the manager alone."""
