"""Exponential back-off."""

import random


def backoff(failures: int, *, first: float, limit: float) -> float:
    """Seconds to wait after so many failures in a row, jittered so that retries do not march in step."""
    return min(first * 2.0 ** min(failures - 1, 30), limit) * random.uniform(0.75, 1.0)
