import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from multidispatch.api.duration import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("0", 0), ("90s", 90), (" 1h30m\n", 5400), ("1.5h", 5400), (".5s", 0.5), ("1m250ms", 60.25)],
)
def test_durations_are_read_as_in_kubernetes(text, seconds):
    assert parse_duration(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "90", "1d", "-5s", "1h 30m", "1,5h", "5M", "1e3s", "s", "9" * 400 + "h"]
)
def test_anything_else_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match="like 90s"):
        parse_duration(text)


@settings(derandomize=True, deadline=None, database=None)
@given(st.integers(0, 10**11))
def test_a_formatted_duration_reads_back_to_the_millisecond(milliseconds):
    assert round(parse_duration(format_duration(milliseconds / 1000)) * 1000) == milliseconds
