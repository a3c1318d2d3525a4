import base64
import json

import pytest
import yaml

from multidispatch.kube.endpoint import Endpoint, Identity
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.kubeconfig import read_kubeconfig
from tests.kube.mock import TOKEN, authority, b64, kubeconfig

CA = authority().certificate
TEXT = yaml.safe_dump(kubeconfig())


def read(config):
    text = json.dumps(config) if isinstance(config, dict) else config
    return read_kubeconfig(text.encode() if isinstance(text, str) else text, lambda *_: pytest.fail("exec"))


def refusal(config):
    with pytest.raises(CredentialError) as caught:
        read(config)
    assert TOKEN not in str(caught.value)
    return str(caught.value)


SAVED = {
    "yaml": TEXT,
    "json": kubeconfig(),
    "json with tabs": json.dumps(kubeconfig(), indent="\t"),
    "bom": TEXT.encode("utf-8-sig"),
    "json with bom": json.dumps(kubeconfig()).encode("utf-8-sig"),
    "utf-16": TEXT.encode("utf-16"),
    "crlf": TEXT.replace("\n", "\r\n"),
    "trailing blanks": TEXT.replace("\n", " \t\n"),
    "document markers": f"---\n{TEXT}---\n",
    "numeric names": TEXT.replace(": east\n", ": 007\n"),
    "wrapped base64": kubeconfig({"certificate-authority-data": base64.encodebytes(CA).decode()}),
    "newline after token": kubeconfig(user={"token": f"{TOKEN}\r\n"}),
    "slash after server": kubeconfig({"server": "https://east.example/"}),
    "skip-verify off": kubeconfig({"insecure-skip-tls-verify": False}),
    "skip-verify quoted off": kubeconfig({"insecure-skip-tls-verify": "false"}),
    "empty leftovers": kubeconfig(user={"token": TOKEN, "as-user-extra": {}, "exec": None}),
    "one context": kubeconfig() | {"current-context": "", "contexts": kubeconfig()["contexts"][1:]},
}


@pytest.mark.parametrize("form", SAVED)
def test_kubeconfigs_work_as_people_save_them(form):
    assert read(SAVED[form]) == Endpoint("https://east.example", Identity(TOKEN), CA)


@pytest.mark.parametrize(
    "server", ["https://EAST.example:6443/k8s/c-1", "https://[::1]:1", "https://127.0.0.1"]
)
def test_a_server_may_be_any_name_or_address_with_a_path_prefix(server):
    assert read(kubeconfig({"server": server})).server == server


def test_a_client_certificate_needs_its_own_key():
    ours, other = authority().issue_client("us"), authority().issue_client("other")
    user = {"client-certificate-data": b64(ours.certificate), "client-key-data": b64(ours.key)}
    assert read(kubeconfig(user=user)).credentials == Identity(None, ours.certificate, ours.key)
    assert "matching" in refusal(kubeconfig(user=user | {"client-key-data": b64(other.key)}))


@pytest.mark.parametrize("index", [0, 1], ids=["unused", "current"])
@pytest.mark.parametrize(
    ("section", "key", "value"),
    [
        ("user", "tokenFile", "token"),
        ("user", "client-certificate", "tls.crt"),
        ("user", "client-key", "tls.key"),
        ("cluster", "certificate-authority", "ca.crt"),
        ("cluster", "insecure-skip-tls-verify", True),
        ("cluster", "insecure-skip-tls-verify", "true"),
    ],
)
def test_files_and_unverified_servers_are_refused_in_any_entry(index, section, key, value):
    config = kubeconfig()
    config[f"{section}s"][index][section][key] = value
    assert f"`{key}` is not allowed" in refusal(config)


@pytest.mark.parametrize("key", ["auth-provider", "username", "password", "as", "as-groups"])
def test_other_ways_to_log_in_are_refused_in_the_current_user_only(key):
    config = kubeconfig()
    config["users"][0]["user"][key] = "x"
    assert read(config).credentials == Identity(TOKEN)
    assert f"`{key}` is not allowed" in refusal(kubeconfig(user={"token": TOKEN, key: "x"}))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("server", url) for url in ("", "east.example", "http://east.example")),
        *(
            ("server", f"https://{rest}")
            for rest in ("", "a_b", "-a", "a..b", "a:x", "a:0", "a:70000", "[::1")
        ),
        *(("server", f"https://{rest}") for rest in ("u:p@a", "a/?x", "a#x", "a\\b", "a/b c", "a" * 64)),
        ("server", ["https://a"]),
        ("proxy-url", "socks5://proxy.example"),
        ("tls-server-name", ".example"),
        ("certificate-authority-data", "DATA+OMITTED"),
        ("certificate-authority-data", b64(b64(CA).encode())),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_endpoint_is_refused_by_name(key, value):
    assert key in refusal(kubeconfig({key: value}))


BROKEN = [
    (b64(TEXT.encode()), "base64-encoded twice"),
    (base64.encodebytes(TEXT.encode()), "base64-encoded twice"),
    (TEXT + "#" * (1 << 20), "1 MiB"),
    ("", "not a kubeconfig"),
    (b"\x80", "UTF-8"),
    (f"token: {TOKEN}: x", "line 1"),
    ("a:\n\tb: c", "tabs"),
    (TEXT.replace("contexts:", "contexts:\xa0"), "no-break spaces"),
    ('{\n  // note\n  "a": "b"\n}', "not //"),
    ("a: !!bool maybe", "not valid YAML"),
    ("a: !!timestamp soon", "not valid YAML"),
    ("a: !!python/name:os.getcwd", "not valid YAML"),
    ("- " * 2000, "not valid YAML"),
    (TEXT + TEXT, "repeats a key"),
    (f"{TEXT}---\n{TEXT}", "several YAML documents"),
    (kubeconfig() | {"current-context": ""}, "current-context is not set"),
    (kubeconfig() | {"current-context": "north"}, "no context named 'north'"),
    (kubeconfig() | {"users": {"name": "east"}}, "must be a list"),
    (kubeconfig() | {"users": kubeconfig()["users"] * 2}, "same name"),
    (kubeconfig(user={}), "no token"),
    (kubeconfig(user={"token": f"{TOKEN}\nX-Header: 1"}), "one line"),
]


@pytest.mark.parametrize(("config", "cause"), BROKEN, ids=[cause for _, cause in BROKEN])
def test_a_broken_kubeconfig_gets_a_message_that_names_the_cause(config, cause):
    assert cause in refusal(config)
