import base64
import json

import aiohttp
import pytest

from multidispatch.api import names
from multidispatch.api.settings import Settings
from multidispatch.kinds.registry import load_kinds
from multidispatch.kube.errors import UnreachableError
from multidispatch.server.admission import Admission
from tests.kube.mock import server


class Wiring:
    async def leads_to_us(self, queue, namespace):
        if queue == "unreadable":
            raise UnreachableError("down")
        return (queue, namespace) == ("fleet", "team")


def review(queue="fleet", job=None, **request):
    metadata = {"labels": {names.QUEUE_NAME: queue}}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": {}} | (job or {})
    return json.dumps({"request": {"uid": "r1", "namespace": "team", "object": job} | request})


async def post(body):
    async with (
        server(Admission(Wiring(), load_kinds(Settings())).mutate) as url,
        aiohttp.request("POST", url, data=body) as response,
    ):
        return (await response.json())["response"] if response.ok else response.status


async def test_a_job_in_our_queue_gets_managed_by():
    answer = await post(review())
    assert (answer["uid"], answer["allowed"], answer["patchType"]) == ("r1", True, "JSONPatch")
    operation = {"op": "add", "path": "/spec/managedBy", "value": names.MULTIKUEUE}
    assert json.loads(base64.b64decode(answer["patch"])) == [operation]


@pytest.mark.parametrize(
    "body",
    [
        review("local"),
        review(namespace="other"),
        review(job={"metadata": {"labels": None}}),
        review(job={"kind": "Unknown"}),
        review(job={"spec": {"managedBy": "example.com/other"}}),
    ],
    ids=["queue", "namespace", "no labels", "kind", "managed by another"],
)
async def test_anything_else_passes_untouched(body):
    assert await post(body) == {"uid": "r1", "allowed": True}


async def test_a_job_is_refused_while_its_queue_cannot_be_read():
    answer = await post(review("unreadable"))
    assert not answer["allowed"]
    assert "Try again" in answer["status"]["message"]


@pytest.mark.parametrize(
    "body",
    [
        *("", b"\xff", "[]", "{}", '{"request": []}'),
        review(uid=""),
        review(object=None),
        review(job={"apiVersion": 1}),
        review(job={"metadata": {"labels": ["a"]}}),
        review(["fleet"]),
        review().replace('"namespace": "team"', '"namespace": 7'),
    ],
    ids=lambda body: None if len(body) < 20 else "review",
)
async def test_bad_input_is_a_400(body):
    assert await post(body) == 400
