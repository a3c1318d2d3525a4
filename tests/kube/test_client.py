import asyncio
import ssl
import time

import pytest
from aiohttp import web

from multidispatch.kube import client as client_module
from multidispatch.kube import errors, transport
from multidispatch.kube.client import Client
from multidispatch.kube.endpoint import Endpoint, Identity, load_key_pair
from multidispatch.kube.errors import ApiError, KubeError, UnreachableError
from tests.kube.mock import JOBS, TOKEN, Script, authority, client_of, hang, server, status


async def watch(client):
    return [event async for event in client.watch(JOBS, version="1", seconds=60)]


async def test_a_request_keeps_the_path_prefix_and_escapes_names():
    script = Script({"unknown": 1})
    async with client_of(script, "/k8s/c-1/") as client:
        assert await client.get(JOBS, "a/../b?", "ns") == {"unknown": 1}
    assert script.requests[0].raw_path == "/k8s/c-1/apis/batch/v1/namespaces/ns/jobs/a%2F..%2Fb%3F"
    assert script.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"


@pytest.mark.parametrize(
    ("code", "kind", "refusal"),
    [
        (403, errors.ForbiddenError, True),
        (404, errors.NotFoundError, True),
        (409, errors.ConflictError, False),
        (410, errors.ExpiredError, False),
        (422, ApiError, True),
        (500, ApiError, False),
    ],
)
async def test_a_status_becomes_its_own_error(code, kind, refusal):
    async with client_of(Script(status(code, "because"))) as client:
        with pytest.raises(kind, match="because") as caught:
            await client.get(JOBS, "a")
    assert caught.value.is_refusal == refusal


@pytest.mark.parametrize("sends_headers", [False, True])
async def test_a_frozen_server_times_out(sends_headers):
    async def frozen(request):
        if sends_headers:
            await web.StreamResponse().prepare(request)
        await hang()

    async with client_of(frozen) as client:
        with pytest.raises(UnreachableError, match="in time"):
            await client.transport.request("GET", "/", timeout=0.05)


async def test_a_throttled_write_is_repeated_no_sooner_than_retry_after():
    async with client_of(Script(status(429, headers={"Retry-After": "1"}), {"done": True})) as client:
        started = time.monotonic()
        assert await client.create(JOBS, {}) == {"done": True}
    assert time.monotonic() - started > 0.99


@pytest.mark.parametrize(
    ("code", "retry_after", "tries"),
    [(429, "0", 3), (429, "", 1), (429, "Fri, 01 Jan 2100 00:00:00 GMT", 1), (500, "0", 1), (504, "0", 1)],
)
async def test_only_a_429_with_a_pause_is_repeated_and_not_for_ever(code, retry_after, tries):
    script = Script(*(status(code, headers={"Retry-After": retry_after}) for _ in range(5)))
    async with client_of(script) as client:
        with pytest.raises(ApiError):
            await client.create(JOBS, {})
    assert len(script.requests) == tries


async def test_retry_after_holds_back_later_requests_too():
    script = Script(status(503, headers={"Retry-After": "50"}))
    async with client_of(script) as client:
        with pytest.raises(ApiError):
            await client.get(JOBS, "a")
        with pytest.raises(UnreachableError):
            await client.transport.request("GET", "/", timeout=0.05)
    assert len(script.requests) == 1


@pytest.mark.parametrize("code", [301, 302, 307, 308])
async def test_a_redirect_is_never_followed(code):
    script = Script(web.Response(status=code, headers={"Location": "/elsewhere"}))
    async with client_of(script) as client:
        with pytest.raises(ApiError, match="redirect"):
            await client.get(JOBS, "a")
    assert len(script.requests) == 1


@pytest.mark.parametrize("call", [watch, lambda client: client.list_all(JOBS)])
@pytest.mark.parametrize(
    ("body", "message"),
    [(b"<html>\n", "JSON"), (b"[]\n", "JSON"), (b"\xff\n", "JSON"), (b"x" * 2000, "over 1000 bytes")],
    ids=["html", "list", "binary", "oversized"],
)
async def test_garbage_and_oversized_answers_count_as_unreachable(monkeypatch, call, body, message):
    monkeypatch.setattr(transport, "MAX_RESPONSE_BYTES", 1000)
    monkeypatch.setattr(client_module, "MAX_EVENT_BYTES", 1000)
    async with client_of(Script(web.Response(body=body))) as client:
        with pytest.raises(UnreachableError, match=message):
            await call(client)


async def test_a_list_that_never_advances_is_given_up():
    pages = [{"items": [], "metadata": {"continue": "same"}}] * 5
    async with client_of(Script(*pages)) as client:
        with pytest.raises(UnreachableError, match="same page"):
            await client.list_all(JOBS)


@pytest.mark.parametrize(
    "answer",
    [
        f'HTTP/1.1 401 No\r\nConnection: close\r\n\r\n{{"message": "bad {TOKEN}"}}',
        f"HTTP/1.1 502 No\r\nConnection: close\r\n\r\n{TOKEN}",
        f"Authorization: Bearer {TOKEN}\r\n\r\n",
        f"HTTP/1.1 200 OK\r\nEcho: {TOKEN}\r\nCut: o",
        f"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n{TOKEN}\r\n",
    ],
)
async def test_an_echoed_token_never_appears_in_an_error(answer):
    async def echo(request):
        request.transport.write(answer.encode())
        request.transport.close()
        await hang()

    async with client_of(echo) as client:
        with pytest.raises(KubeError) as caught:
            await client.get(JOBS, "a")
        assert TOKEN not in f"{caught.value} {client.transport.endpoint}"


async def test_watch_events_may_be_split_anywhere():
    async def trickle(request):
        response = web.StreamResponse()
        await response.prepare(request)
        for byte in '{"a": "é"}\n\n{"b": 2}\n'.encode():
            await response.write(bytes([byte]))
            await asyncio.sleep(0)
        return response

    async with client_of(trickle) as client:
        assert await watch(client) == [{"a": "é"}, {"b": 2}]


async def test_before_write_stops_writes_but_not_reads():
    def refuse():
        raise KubeError("not the leader")

    script = Script()
    async with client_of(script) as client:
        client.transport.before_write = refuse
        await client.get(JOBS, "a")
        with pytest.raises(KubeError, match="leader"):
            await client.delete(JOBS, "a")
    assert [request.method for request in script.requests] == ["GET"]


async def test_delete_sends_preconditions_and_returns_only_what_lingers():
    held = {"metadata": {"finalizers": ["x"]}}
    script = Script(held, {"metadata": {}}, status(404))
    async with client_of(script) as client:
        assert [await client.delete(JOBS, "a", uid="u", version="7") for _ in range(3)] == [held, None, None]
    assert script.bodies[0]["preconditions"] == {"uid": "u", "resourceVersion": "7"}


async def test_tls_proves_both_sides():
    serving, user = authority().issue_serving("api.example"), authority().issue_client("us")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    load_key_pair(tls, serving.certificate, serving.key)
    tls.load_verify_locations(cadata=authority().certificate.decode())
    tls.verify_mode = ssl.CERT_REQUIRED

    async def get(url, ca, name):
        identity = Identity(None, user.certificate, user.key)
        async with Client(Endpoint(url, identity, ca.certificate, name)) as client:
            return await client.get(JOBS, "a")

    async with server(Script({"ok": True}), tls) as url:
        assert await get(url, authority(), "api.example") == {"ok": True}
        for ca, name in ((authority("other"), "api.example"), (authority(), None)):
            with pytest.raises(UnreachableError, match="certificate verify failed"):
                await get(url, ca, name)
