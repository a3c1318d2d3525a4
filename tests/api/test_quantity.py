import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from multidispatch.api.quantity import format_quantity, parse_quantity
from tests.properties import examples

BILLIONTHS = (
    {suffix: 1000**power for power, suffix in enumerate(["n", "u", "m", "", *"kMGTPE"])}
    | {f"{letter}i": 10**9 * 1024**power for power, letter in enumerate("KMGTPE", 1)}
    | {"e3": 10**12, "E3": 10**12, "e+2": 10**11, "e-3": 10**6, "e0": 10**9}
)
DIGITS = st.text("0123456789", max_size=18)


@examples(100)
@given(st.sampled_from(["", "+"]), DIGITS, DIGITS)
@example("", "100000000000", "000000000000000001")
def test_every_spelling_is_exact_and_rounds_up(sign, whole, fraction):
    whole = whole if whole or fraction else "0"
    for suffix, unit in BILLIONTHS.items():
        expected = -(-int(whole + fraction) * unit // 10 ** (len(fraction) + 6))
        assert parse_quantity(f"{sign}{whole}.{fraction}{suffix}") == expected


@pytest.mark.parametrize(
    ("given", "expected"), [(2, 2000), (0.1, 100), (1e-7, 1), ("-1", -1000), ("1E", 10**21)]
)
def test_numbers_as_json_gives_them(given, expected):
    assert parse_quantity(given) == expected


@pytest.mark.parametrize(
    "text", ["", ".", "m", "1K", "1ki", "1 Gi", "1e", "1e3m", "1e999", "1_0", "NaN", "٣"]
)
def test_what_kubernetes_refuses_is_refused(text):
    with pytest.raises(ValueError, match="not a quantity"):
        parse_quantity(text)


@examples(50)
@given(st.integers(0, 10**6), st.sampled_from([1, 1000, 1000 << 10, 1000 << 30]))
def test_formatting_loses_nothing(count, unit):
    assert parse_quantity(format_quantity(count * unit)) == count * unit


def test_formatting_is_as_people_write():
    written = ["500m", "2048", "64Gi", "0"]
    assert [format_quantity(parse_quantity(text)) for text in written] == written
