"""A local fleet of real control planes, without containers."""
