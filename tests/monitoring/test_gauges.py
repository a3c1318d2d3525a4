from types import SimpleNamespace

from multidispatch.api.settings import Settings
from multidispatch.dispatch.dispatcher import Dispatcher
from multidispatch.dispatch.gauges import Gauges
from multidispatch.dispatch.metrics import Metrics
from multidispatch.fleet.conditions import Conditions
from multidispatch.fleet.fleet import Fleet
from multidispatch.fleet.manager import Manager
from multidispatch.fleet.ownership import Ownership
from multidispatch.fleet.rivalry import Rivalry
from multidispatch.fleet.wiring import Wiring
from multidispatch.fleet.worker import Worker
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.watches import Watches
from tests.kube.test_expiry import jwt


def test_a_worker_that_is_not_up_still_shows_when_its_token_expires():
    settings, watches = Settings(), Watches(None, probe_interval=1)
    manager = Manager(watches, Wiring(watches, settings.controller_name), settings, {})
    fleet = Fleet(Ownership(manager, "id", settings.own_origin), settings, None)
    conditions = Conditions(fleet, settings, None)
    dispatcher = Dispatcher(fleet, conditions, None, SimpleNamespace(on_room=[]), None)
    registry = Metrics(elected=False).registry
    registry.register(Gauges(fleet, conditions, dispatcher, settings.own_origin))

    fleet.workers |= {name: Worker(name, None, None) for name in ("a", "unconfigured")}
    transport = SimpleNamespace(endpoint=Endpoint("", Identity(jwt('{"exp": 1900}'))))
    fleet.workers["a"].connection = SimpleNamespace(client=SimpleNamespace(transport=transport))
    conditions.rivalries["check"] = Rivalry(retest_after=1)
    conditions.rivalries["check"].proven = True
    dispatcher.queue.add("job")

    def value(name, **labels):
        return registry.get_sample_value(f"multidispatch_{name}", labels)

    assert value("worker_up", cluster="a") == value("jobs", state="running", cluster="a") == 0
    assert value("credential_expiry_timestamp_seconds", cluster="a") == 1900
    assert value("credential_expiry_timestamp_seconds", cluster="unconfigured") is None
    assert value("check_contested", check="check") == value("queue_depth", cluster="manager") == 1
