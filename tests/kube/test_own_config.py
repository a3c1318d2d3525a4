import json
import os

import pytest

from multidispatch.kube.endpoint import Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.own_config import load_own_config
from tests.kube.mock import TOKEN, authority, kubeconfig


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))

    def write(content, name="config"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        return path

    return write


async def identity_in(path):
    return await (await load_own_config(path)).endpoint.credentials.current()


async def test_the_option_beats_the_variable_which_beats_the_home_folder(write, monkeypatch):
    home, listed, given = (
        write(kubeconfig({"server": f"https://{name}.example"}), path)
        for name, path in (("home", ".kube/config"), ("listed", "listed"), ("given", "given"))
    )
    assert (await load_own_config()).endpoint.server == "https://home.example"
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(map(str, (home.with_name("absent"), listed, home))))
    assert (await load_own_config()).endpoint.server == "https://listed.example"
    assert (await load_own_config(given)).endpoint.server == "https://given.example"
    assert (await load_own_config(given, "west")).endpoint.server == "https://west.example"


async def test_in_a_pod_a_named_context_is_never_taken_for_the_pods_own_cluster(write, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    with pytest.raises(CredentialError, match="--kubeconfig"):
        await load_own_config(context="west")
    write(kubeconfig(), ".kube/config")
    assert (await load_own_config(context="west")).endpoint.server == "https://west.example"


async def test_files_are_found_beside_the_kubeconfig(write):
    for name in ("ca", "crt", "key"):
        write(name, name)
    cluster = {"certificate-authority": "ca", "certificate-authority-data": None}
    path = write(kubeconfig(cluster, {"client-certificate": "crt", "client-key": "key"}))
    assert (await load_own_config(path)).endpoint.ca == b"ca"
    assert await identity_in(path) == Identity(None, b"crt", b"key")


async def test_a_rotated_token_file_takes_effect(write):
    write("old\n", "token")
    credentials = (await load_own_config(write(kubeconfig(user={"tokenFile": "token"})))).endpoint.credentials
    assert await credentials.current() == Identity("old")
    write("new\n", "token")
    assert await credentials.current() == Identity("new")


async def test_a_plugin_with_a_relative_path_is_found_beside_the_kubeconfig(write):
    write('#!/bin/sh\necho "{\\"status\\": {\\"token\\": \\"$1$B\\"}}"', "bin/login").chmod(0o700)
    plugin = {"apiVersion": "v1", "command": "bin/login", "args": ["a"], "env": [{"name": "B", "value": "b"}]}
    assert await identity_in(write(kubeconfig(user={"exec": plugin}))) == Identity("ab")


@pytest.mark.parametrize(("skip", "verify"), [(True, False), (False, True), ("false", True), (None, True)])
async def test_verification_is_off_only_when_asked(write, skip, verify):
    endpoint = (await load_own_config(write(kubeconfig({"insecure-skip-tls-verify": skip})))).endpoint
    assert (endpoint.verify, endpoint.ca) == (verify, authority().certificate)


@pytest.mark.parametrize(
    ("config", "token"),
    [
        (kubeconfig(user={"token": f"{TOKEN}\n", "as-user-extra": {}}), TOKEN),
        (kubeconfig() | {"contexts": [{"name": "east", "context": {"cluster": "east"}}]}, None),
    ],
    ids=["empty impersonation", "no user"],
)
async def test_what_kubectl_accepts_is_accepted(write, config, token):
    assert await identity_in(write(config)) == Identity(token)


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("a: b: c", "line 1"),
        ("words", "not a kubeconfig"),
        ("clusters: [a]", "malformed"),
        (kubeconfig() | {"current-context": "north"}, "west, east"),
        (kubeconfig({"server": ""}), "`server`"),
        (kubeconfig(user={"token": TOKEN, "as": "admin"}), "impersonation"),
        (kubeconfig(user={"username": "a", "password": "b"}), "basic authentication"),
        (kubeconfig(user={"client-key": "absent"}), "absent"),
        (kubeconfig(user={"tokenFile": "absent"}), "absent"),
    ],
)
async def test_an_unusable_kubeconfig_names_the_cause(write, config, cause):
    with pytest.raises(CredentialError, match=cause):
        await identity_in(write(config))


async def test_without_any_kubeconfig_the_message_names_the_option(write):
    with pytest.raises(CredentialError, match="--kubeconfig"):
        await load_own_config()
