"""The admission webhooks: one keeps a job from starting on the manager, one checks training runtimes."""

import base64
from collections.abc import Iterator, Mapping

import orjson
from aiohttp import web

from multidispatch.api import names
from multidispatch.api.objects import dig, kind_name
from multidispatch.api.resources import Json
from multidispatch.api.wishes import our_annotations, read_wishes
from multidispatch.fleet.wiring import Wiring
from multidispatch.kinds import runtimes
from multidispatch.kinds.base import Kind
from multidispatch.kube.errors import KubeError


class Admission:
    def __init__(self, wiring: Wiring, kinds: Mapping[str, Kind]) -> None:
        self._wiring = wiring
        self._kinds = kinds

    async def mutate(self, http: web.Request) -> web.Response:
        request = await _read_review(http)
        job = request["object"]
        kind = self._kinds.get(kind_name(job["apiVersion"], job["kind"]))
        queue = dig(job, "metadata.labels", {}).get(names.QUEUE_NAME)
        try:
            if not (kind and queue and await self._wiring.leads_to_us(queue, request["namespace"])):
                return _answer(request)
        except KubeError as error:
            return _answer(request, refusal=f"multidispatch cannot read queue {queue}: {error}. Try again.")
        wishes = read_wishes(our_annotations(dig(job, "metadata.annotations", {})))
        if wishes.problem and not request.get("oldObject"):
            return _answer(request, refusal=wishes.problem)
        return _answer(request, patch=list(_operations(job, kind.claim(job))))


async def validate_runtime(http: web.Request) -> web.Response:
    request = await _read_review(http)
    runtime = request["object"]
    # A runtime that was stored before this webhook must still be able to gain a label or lose a finalizer.
    unchanged = request.get("oldObject") and request["oldObject"].get("spec") == runtime.get("spec")
    if unchanged or not (errors := runtimes.validate(runtime)):
        return _answer(request)
    return _answer(request, refusal=f"{runtime['kind']} is invalid: {'; '.join(map(str, errors))}")


async def _read_review(http: web.Request) -> Json:
    try:
        request: Json = orjson.loads(await http.read())["request"]
        job = request["object"]
        labels = dig(job, "metadata.labels", {})
        texts = (request.setdefault("namespace", ""), job["apiVersion"], job["kind"], *labels.values())
        if request["uid"] and all(isinstance(text, str) for text in texts):
            return request
    except (orjson.JSONDecodeError, AttributeError, KeyError, TypeError):
        pass
    raise web.HTTPBadRequest(text="expected an admission.k8s.io/v1 AdmissionReview with an object")


def _answer(request: Json, *, patch: list[Json] | None = None, refusal: str | None = None) -> web.Response:
    response: Json = {"uid": request["uid"], "allowed": refusal is None}
    if refusal:
        response["status"] = {"code": 422, "reason": "Invalid", "message": refusal}
    if patch:
        response |= {"patchType": "JSONPatch", "patch": base64.b64encode(orjson.dumps(patch)).decode()}
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    return web.Response(body=orjson.dumps(review), content_type="application/json")


def _operations(target: Json, changes: Json, path: str = "") -> Iterator[Json]:
    """The JSON patch that merges the changes into the target."""
    for key, value in changes.items():
        pointer = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
        if isinstance(value, dict) and isinstance(target.get(key), dict):
            yield from _operations(target[key], value, pointer)
        else:
            yield {"op": "add", "path": pointer, "value": value}
