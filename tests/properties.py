from hypothesis import HealthCheck, settings


def examples(count):
    """The same examples in every run, however busy the machine is."""
    return settings(
        max_examples=count, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
    )
