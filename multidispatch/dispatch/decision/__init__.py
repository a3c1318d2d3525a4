"""The decision: a pure function from what is observed to what should be done. Start at `decide`."""
