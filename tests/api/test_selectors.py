import pytest

from multidispatch.api.selectors import LabelSelector, Match

LABELS = {"gpu": "h100", "example.com/zone": "a", "blank": ""}


@pytest.mark.parametrize(
    ("matching", "other"),
    [
        ("gpu=h100", "gpu=a100"),
        ("gpu == h100", "spot==h100"),
        ("spot!=true", "gpu!=h100"),
        ("gpu", "spot"),
        ("!spot", "! gpu"),
        ("blank=", "spot="),
        ("example.com/zone in (a, b)", "spot in (a,b)"),
        ("spot notin (a)", "example.com/zone notin (b,a)"),
        ("gpu in (a100,h100), !spot", "gpu in (a100,h100), spot"),
    ],
)
def test_text_means_what_it_does_to_kubectl(matching, other):
    assert LabelSelector.parse(matching).matches(LABELS)
    assert not LabelSelector.parse(other).matches(LABELS)


@pytest.mark.parametrize(
    "text", ["", "a,", "=b", "a=b=c", "a in ()", "a in (b", "a b", "!a=b", "a," * 20 + "a"]
)
def test_malformed_text_is_refused(text):
    with pytest.raises(ValueError, match="selector"):
        LabelSelector.parse(text)


@pytest.mark.parametrize(("operator", "values"), [("In", []), ("Exists", ["a"])])
def test_values_must_suit_the_operator(operator, values):
    with pytest.raises(ValueError, match="need values"):
        LabelSelector(match_expressions=[{"key": "a", "operator": operator, "values": values}])


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ({}, "abc"),
        ({"selector": {}}, "abc"),
        ({"names": ["a"]}, "a"),
        ({"selector": {"matchLabels": {"id": "b"}}}, "b"),
        ({"names": ["a"], "selector": {"matchLabels": {"id": "b"}}}, "ab"),
    ],
)
def test_a_match_is_the_union_of_names_and_selector(match, expected):
    assert "".join(name for name in "abc" if Match(**match).matches(name, {"id": name})) == expected
