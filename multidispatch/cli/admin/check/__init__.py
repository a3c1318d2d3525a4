"""`multidispatch check`: each module tests one part of the set-up, and adds to its findings."""
