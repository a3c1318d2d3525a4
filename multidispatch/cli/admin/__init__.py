"""The commands that set a fleet up, test it and steer it."""
