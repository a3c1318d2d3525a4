from hypothesis import given
from hypothesis import strategies as st

from multidispatch.api.workload import Usage
from multidispatch.placement.ledger import Ledger
from tests.placement.builders import CPU, queue
from tests.properties import examples

ONE = Usage("main", ((CPU, 1000),))


def test_an_offer_counts_once_and_only_until_it_is_dropped():
    ledger, status = Ledger(), queue(9, 2)
    ledger.claim("job", ONE)
    ledger.claim("job", ONE)
    assert (ledger.used(status, CPU), ledger.open_offers("main")) == (3000, 1)
    assert [ledger.drop_claim("job"), ledger.drop_claim("job")] == [True, False]
    assert (ledger.used(status, CPU), ledger.open_offers("main")) == (2000, 0)


@examples(60)
@given(st.integers(0, 5), st.lists(st.sampled_from(["offer", "admit", "report"]), min_size=5, max_size=25))
def test_a_burst_is_counted_exactly_however_the_status_lags(others, events):
    ledger, status, offered, admitted = Ledger(), queue(99, others), 0, 0
    for now, event in enumerate(events, 1000):
        if event == "offer":
            ledger.claim(offered, ONE)
            offered += 1
        elif event == "admit" and ledger.drop_claim(admitted):
            ledger.reserve(ONE, status, now / 10)
            admitted += 1
        elif event == "report":
            old, status = status, queue(99, others + admitted)
            ledger.status_changed(old, status, now / 10)
        assert ledger.used(status, CPU) == (others + offered) * 1000


def test_other_peoples_usage_is_followed_down_and_up():
    ledger, status = Ledger(), queue(9, 5)
    ledger.reserve(ONE, status, now=100)
    for reported in (6, 3, 8, 1):
        old, status = status, queue(9, reported)
        ledger.status_changed(old, status, now=101)
        assert ledger.used(status, CPU) == reported * 1000


def test_released_quota_is_free_once_the_status_agrees():
    ledger = Ledger()
    ledger.reserve(ONE, queue(9, 0), now=100)
    ledger.release(ONE, now=200)
    assert [ledger.used(queue(9, reported), CPU) for reported in (1, 0)] == [1000, 0]
