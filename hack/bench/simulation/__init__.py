"""API servers and Kueues that cost little enough for a hundred to share a core. The controller is real."""
