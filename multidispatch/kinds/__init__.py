"""What differs between kinds of job. No I/O."""
