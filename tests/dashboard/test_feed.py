import pytest

from multidispatch.api import names
from multidispatch.api.resources import ADMISSION_CHECKS
from multidispatch.kube.tasks import running
from multidispatch.server.dashboard.feed import Feed
from tests.dashboard.manager import Manager, workload
from tests.kube.mock import client_of, until

CONFIG = {"apiGroup": "kueue.x-k8s.io", "kind": "MultiKueueConfig", "name": "fleet"}


def check(name, controller, **spec):
    body = ADMISSION_CHECKS.new(name, spec={"controllerName": controller, **spec})
    body["metadata"]["uid"] = name
    return body


@pytest.mark.parametrize(
    ("controller", "forbidden", "message"),
    [
        (names.MULTIKUEUE, [], "Not yet."),
        ("example.com/budget", [], "Waiting for admission check dispatch. Not yet."),
        ("example.com/budget", ["admissionchecks"], "Not yet."),
    ],
)
async def test_our_checks_are_told_from_others_as_the_commands_tell_them(controller, forbidden, message):
    manager = Manager()
    manager.forbidden.update(forbidden)
    manager.put(check("dispatch", controller), check("fleet", names.MULTIKUEUE, parameters=CONFIG))
    manager.put(workload("train", "Waiting", message="Not yet."))
    async with client_of(manager) as client, running((feed := Feed(client, "")).run()):
        await until(lambda: feed.jobs)
        assert [entry.row.message for entry in feed.jobs.values()] == [message]
