"""Who gets logs, and of which Pods."""

import asyncio

import pytest

from multidispatch.api import names
from multidispatch.api.resources import JOBS, PODS
from multidispatch.kinds.training import JOBSET
from multidispatch.kube.errors import ApiError, ForbiddenError, KubeError, UnreachableError
from multidispatch.server.listen import ServerError
from multidispatch.server.logs import serve
from tests.kube.mock import authority
from tests.logs.clusters import Clusters


@pytest.mark.parametrize(
    ("ca", "name", "error"),
    [(None, "", "HTTP 401"), ("front-proxy", "someone-else", "HTTP 401"), ("ca", "proxy", UnreachableError)],
)
async def test_identity_headers_count_only_with_the_api_servers_certificate(ca, name, error):
    async with Clusters().serving() as clusters:
        with pytest.raises(KubeError) as raised:
            await clusters.read(client=clusters.client(ca, name))
        assert raised.type is error or error in str(raised.value)
        assert not clusters.reviews


async def test_the_whole_identity_is_reviewed_for_pod_logs_in_that_namespace():
    headers = [("X-Remote-User", "mallory"), ("X-Remote-Group", "a"), ("X-Remote-Group", "b")]
    async with Clusters().serving() as clusters:
        with pytest.raises(ForbiddenError, match="mallory may not read logs in namespace team"):
            await clusters.read([*headers, ("X-Remote-Extra-Example.com%2fscope", "view")])
    [review] = clusters.reviews
    assert (review["groups"], review["extra"]) == (["a", "b"], {"example.com/scope": ["view"]})
    attributes = {"verb": "get", "resource": "pods", "subresource": "log", "namespace": "team"}
    assert attributes.items() <= review["resourceAttributes"].items()


async def test_a_replaced_front_proxy_ca_is_no_longer_trusted(monkeypatch):
    monkeypatch.setattr(serve, "FRONT_PROXY_POLL", 0.02)
    async with Clusters().serving() as clusters, asyncio.timeout(10):
        clusters.add(PODS, "a", clusters.job)
        clusters.trust("ca")
        while True:
            try:
                assert await clusters.read(client=clusters.client("ca"))
                break
            except UnreachableError:
                await asyncio.sleep(0.02)
        with pytest.raises(UnreachableError):
            await clusters.read()


async def test_a_renewed_serving_certificate_is_used():
    async with Clusters().serving() as clusters:
        pair = authority("front-proxy").issue_serving("127.0.0.1")
        clusters.certificate.use(pair.certificate, pair.key)
        with pytest.raises(UnreachableError, match="certificate verify failed"):
            await clusters.read()


async def test_a_manager_without_a_front_proxy_stops_the_start():
    clusters = Clusters()
    next(iter(clusters.objects.values()))["data"].clear()
    with pytest.raises(ServerError, match="--requestheader-"):
        async with clusters.serving():
            pass


async def test_only_pods_that_descend_from_the_copy_by_uid_are_read():
    async with Clusters().serving() as clusters:
        clusters.own_workload(JOBSET.resource)
        child = clusters.add(JOBS, "child", clusters.copy(JOBSET.resource))
        clusters.add(PODS, "grandchild", child)
        clusters.add(PODS, "ownerless")
        clusters.add(PODS, "of-another-job", clusters.add(JOBS, "other"))
        clusters.add(PODS, "of-a-namesake", child | {"metadata": {"name": "child", "uid": "older"}})
        clusters.add(PODS, "loop", clusters.add(PODS, "loop"))

        assert await clusters.read() == "[pod/grandchild/main] hello\n"
        with pytest.raises(ApiError, match=r"no Pod 'ownerless'; choose from: grandchild \("):
            await clusters.read(pod="ownerless")


@pytest.mark.parametrize("source", [{"manager": "another"}, {"uid": "a-namesake"}, None])
async def test_a_job_that_is_not_our_copy_is_not_read(source):
    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.copy(JOBS, **source) if source else clusters.add(JOBS, "train"))
        with pytest.raises(ApiError, match="is not on east"):
            await clusters.read()


async def test_a_run_taken_over_from_kueue_is_read():
    async with Clusters().serving() as clusters:
        labels = {names.ORIGIN: "multikueue", names.PREBUILT_WORKLOAD: "wl-train"}
        clusters.add(PODS, "a", clusters.add(JOBS, "train", labels=labels))
        assert await clusters.read(prefix="false") == "hello\n"


async def test_a_pod_group_is_its_own_members():
    async with Clusters().serving() as clusters:
        clusters.workload["metadata"]["annotations"][names.IS_GROUP_WORKLOAD] = "true"
        for name, uid in (("member", "job"), ("impostor", "other")):
            clusters.copy(PODS, name, uid=uid)["metadata"]["labels"]["kueue.x-k8s.io/pod-group-name"] = (
                "wl-train"
            )
        assert await clusters.read() == "[pod/member/main] hello\n"


@pytest.mark.parametrize(
    "query", [{"tailLines": "-2"}, {"follow": "maybe"}, {"stream": "x"}, {"container": "x"}]
)
async def test_a_bad_option_is_named(query):
    async with Clusters().serving() as clusters:
        clusters.add(PODS, "a", clusters.job)
        with pytest.raises(ApiError, match=f"{next(iter(query))}.*HTTP 400"):
            await clusters.read(**query)
