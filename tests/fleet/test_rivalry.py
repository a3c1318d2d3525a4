from multidispatch.api.multikueue import AdmissionCheck
from multidispatch.api.names import SIGNATURE
from multidispatch.fleet.rivalry import REPLIES_WITHIN, Rivalry


def check(*messages):
    conditions = [{"type": "Active", "message": message} for message in messages]
    return AdmissionCheck.model_validate({"metadata": {"name": "a"}, "status": {"conditions": conditions}})


NEW, OURS, KUEUES = check(), check(f"Active. {SIGNATURE}"), check("The admission check is active")


def test_a_new_check_is_ours_at_once():
    rivalry = Rivalry(retest_after=60)
    rivalry.wrote(NEW, 1000)
    assert (rivalry.look(OURS, 1000), rivalry.undecided) == (0, False)


def test_a_message_that_kueue_left_behind_proves_nothing():
    rivalry = Rivalry(retest_after=60)
    assert rivalry.look(KUEUES, 1000) <= 0
    rivalry.wrote(KUEUES, 1000)
    assert (rivalry.look(OURS, 1000), rivalry.undecided, rivalry.proven) == (REPLIES_WITHIN, True, False)
    assert (rivalry.look(OURS, 1000 + REPLIES_WITHIN), rivalry.undecided) == (0, False)


def test_an_overwritten_signature_proves_a_rival_until_a_later_one_stands():
    rivalry = Rivalry(retest_after=60)
    rivalry.wrote(KUEUES, 1000)
    assert (rivalry.look(KUEUES, 1001), rivalry.proven) == (59, True)
    rivalry.wrote(KUEUES, 1060)
    assert (rivalry.look(OURS, 1060), rivalry.proven) == (REPLIES_WITHIN, True)
    assert (rivalry.look(OURS, 1070), rivalry.proven) == (0, False)
