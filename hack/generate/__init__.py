"""Generates the files under manifests/ that follow from the code. Run it with `make manifests`."""
