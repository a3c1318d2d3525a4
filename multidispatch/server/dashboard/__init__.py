"""A live, read-only page of the fleet, served on loopback with the caller's own credentials."""
