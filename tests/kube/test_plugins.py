import asyncio
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

from multidispatch.kube import plugins
from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import ApiError, CredentialError
from multidispatch.kube.plugins import ExecCredentials
from tests.kube.mock import JOBS, TOKEN, Script, authority, client_of, status, until


def shell(script, **env):
    return ExecCredentials(("sh", "-c", script), env, "v1", {"server": "https://east.example"})


def descriptors():
    return list(Path("/dev/fd").iterdir())


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=100.0)
    monkeypatch.setattr(plugins, "time", SimpleNamespace(time=lambda: clock.now))
    return clock


@pytest.fixture
def counting(tmp_path):
    """Prints the token t1, then t2 and so on, each valid until second 3600. Fails once `broken` exists."""
    output = '{"status": {"token": "t%d", "expirationTimestamp": "1970-01-01T01:00:00Z"}}'
    return shell(f"cd '{tmp_path}'; echo >> runs; ! test -e broken && printf '{output}' $(wc -l < runs)")


async def test_the_plugin_gets_its_environment_and_the_cluster(tmp_path):
    script = 'echo "$KUBERNETES_EXEC_INFO" > "$INFO"; echo \'{"status": {"token": "t"}}\''
    assert await shell(script, INFO=str(tmp_path / "info")).current() == Identity("t")
    spec = json.loads((tmp_path / "info").read_text())["spec"]
    assert spec == {"interactive": False, "cluster": {"server": "https://east.example"}}


async def test_one_run_serves_everyone_and_renewal_holds_nobody_up(clock, counting):
    assert set(await asyncio.gather(*(counting.current() for _ in range(5)))) == {Identity("t1")}
    clock.now = 3500
    assert await counting.current() == Identity("t1")
    clock.now = 3601
    assert await counting.current() == Identity("t2")


async def test_a_broken_plugin_matters_only_once_the_token_expires(clock, counting, tmp_path):
    await counting.current()
    (tmp_path / "broken").touch()
    clock.now = 3500
    await counting.current()
    await until(lambda: counting._renewal is None)
    assert await counting.current() == Identity("t1")
    clock.now = 3601
    with pytest.raises(CredentialError, match="status 1"):
        await counting.current()


async def test_a_401_renews_the_token_but_not_in_a_hot_loop(clock, counting):
    script = Script(status(401), status(401))
    async with client_of(script, credentials=counting) as client:
        for _ in range(2):
            with pytest.raises(ApiError):
                await client.get(JOBS, "a")
        clock.now += 2
        await client.get(JOBS, "a")
    assert [request.headers["Authorization"][-2:] for request in script.requests] == ["t1", "t1", "t2"]


@pytest.mark.parametrize(
    "output",
    [
        "",
        TOKEN,
        "[]",
        '{"status": {}}',
        '{"status": {"token": 1}}',
        f'{{"status": {{"token": "a {TOKEN}"}}}}',
    ],
)
async def test_junk_output_is_refused_without_being_quoted(output):
    with pytest.raises(CredentialError, match="did not print") as caught:
        await shell('printf %s "$OUT"', OUT=output).current()
    assert TOKEN not in str(caught.value)


@pytest.mark.parametrize("command", [("/no/such/plugin",), ("sh", "\0"), ("sh", True)])
async def test_a_plugin_that_cannot_start_is_a_credential_error(command):
    with pytest.raises(CredentialError, match="cannot be started"):
        await ExecCredentials(command, {}, "v1", {}).current()


@pytest.mark.parametrize(
    ("script", "limit", "message"),
    [("sleep 30", 0.1, "did not finish"), ("sleep 30 &", 0.1, "did not finish"), ("yes", 30, "1 MiB")],
    ids=["hangs", "leaves a child", "floods"],
)
async def test_a_runaway_plugin_is_stopped_and_leaks_no_descriptor(monkeypatch, script, limit, message):
    monkeypatch.setattr(plugins, "PLUGIN_TIMEOUT", limit)
    before = len(descriptors())
    with pytest.raises(CredentialError, match=message):
        await asyncio.wait_for(shell(script).current(), 10)
    await until(lambda: len(descriptors()) <= before)


def test_loading_client_certificates_leaks_no_descriptor():
    pair, before = authority().issue_client("us"), len(descriptors())
    for _ in range(5):
        Endpoint("https://east.example", ca=pair.certificate).tls_context(
            Identity(None, pair.certificate, pair.key)
        )
    assert len(descriptors()) <= before
