from multidispatch.kube.events import Recorder, Subject
from multidispatch.kube.tasks import running
from tests.kube.mock import Script, client_of, status, until

JOB = Subject("batch/v1", "Job", "train", "uid", "team")


async def recorded(script, count, *warnings):
    async with client_of(script) as client:
        recorder = Recorder(client, "multidispatch.dev/controller")
        for subject, note in warnings:
            recorder.warn(subject, "Refused", note)
        async with running(recorder.run()):
            await until(lambda: len(script.requests) == count)
    return script.bodies


async def test_a_repeat_is_dropped_and_a_refused_event_does_not_stop_the_next():
    events = await recorded(Script(status(403)), 2, (JOB, "one"), (JOB, "one"), (JOB, "two"))
    assert [event["note"] for event in events] == ["one", "two"]


async def test_an_event_fits_the_limits_of_the_api():
    script = Script()
    [event] = await recorded(script, 1, (JOB._replace(name="a" * 253, namespace=""), "€" * 1000))
    assert script.requests[0].path == "/apis/events.k8s.io/v1/namespaces/default/events"
    assert event["note"] == "€" * 341
    assert len(event["metadata"]["name"]) <= 253
