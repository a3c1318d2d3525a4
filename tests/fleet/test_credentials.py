import json

import pytest

from multidispatch.api.multikueue import ClusterProfile, KubeconfigSecret, MultiKueueCluster
from multidispatch.api.settings import Settings
from multidispatch.fleet.credentials import EXEC_EXTENSION, UnusableClusterError, endpoint_of
from multidispatch.kube.endpoint import Identity
from tests.kube.mock import TOKEN, b64, kubeconfig

SERVERS = ["https://east.example", "https://*.fleet.example:6443", "https://gateway.example/c-1/"]
PLUGIN = {"name": "cloud", "command": "/bin/login", "args": ["token"], "servers": SERVERS}
SETTINGS = Settings(credentialPlugins=[PLUGIN])
METADATA = {"metadata": {"name": "east"}}


def cluster_from(**source):
    return MultiKueueCluster.model_validate(METADATA | {"spec": {"clusterSource": source}})


def from_secret(config, key="kubeconfig"):
    secret = config and KubeconfigSecret.of(METADATA | {"data": {key: b64(json.dumps(config).encode())}})
    return endpoint_of(cluster_from(kubeConfig={"location": "east"}), secret, None, SETTINGS)


def from_exec(cluster):
    return from_secret(kubeconfig(cluster, {"exec": {"command": "cloud"}}))


def from_profile(cluster, provider="cloud"):
    providers = [{"name": provider, "cluster": kubeconfig(cluster)["clusters"][1]["cluster"]}]
    profile = ClusterProfile.model_validate(METADATA | {"status": {"accessProviders": providers}})
    source = cluster_from(clusterProfileRef={"name": "east"})
    return endpoint_of(source, None, None if cluster is None else profile, SETTINGS)


def from_path(path, folder):
    cluster = cluster_from(kubeConfig={"location": str(path), "locationType": "Path"})
    return endpoint_of(cluster, None, None, Settings(kubeconfigDir=folder))


@pytest.mark.parametrize(
    ("attempt", "reason", "cause"),
    [
        (lambda: from_secret(None), "BadKubeConfig", "kueue-system/east does not exist"),
        (lambda: from_secret(kubeconfig(), "config"), "BadKubeConfig", "its keys are: config"),
        (lambda: from_secret(kubeconfig(user={"tokenFile": "x"})), "InsecureKubeConfig", "tokenFile"),
        (lambda: from_profile(None), "BadClusterProfile", "does not exist"),
        (lambda: from_profile({}, "other"), "BadClusterProfile", "credentialPlugins"),
        (lambda: from_profile({"server": ""}), "BadRestConfig", "server"),
    ],
)
def test_an_unusable_cluster_has_kueues_reason_and_the_cause(attempt, reason, cause):
    with pytest.raises(UnusableClusterError, match=cause) as caught:
        attempt()
    assert caught.value.reason == reason


@pytest.mark.parametrize("section", [{"command": "cloud"}, {"command": "/bin/login", "args": ["token"]}])
def test_exec_selects_the_admins_plugin(section):
    assert from_secret(kubeconfig(user={"exec": section})).credentials.command == ("/bin/login", "token")


@pytest.mark.parametrize(
    "section",
    [
        {"command": "sh"},
        {"command": "/bin/login"},
        {"command": "/bin/login", "args": ["token", "--more"]},
        {"command": "cloud", "args": ["--more"]},
        {"command": "cloud", "env": [{"name": "PATH", "value": "."}]},
        {"command": ["cloud"]},
        "cloud",
    ],
)
def test_a_secret_cannot_choose_a_program_its_arguments_or_its_environment(section):
    with pytest.raises(UnusableClusterError, match="`exec`"):
        from_secret(kubeconfig(user={"exec": section}))


@pytest.mark.parametrize("source", [from_exec, from_profile])
@pytest.mark.parametrize(
    "server", ["https://EAST.example:443", "https://a.fleet.example:6443", "https://gateway.example/c-1"]
)
def test_a_plugin_serves_the_servers_that_the_admin_listed(source, server):
    assert source({"server": server}).credentials.cluster["server"] == server


@pytest.mark.parametrize("source", [from_exec, from_profile])
@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("server", "https://west.example"),
        ("server", "https://east.example.west.example"),
        ("server", "https://east.example@west.example"),
        ("server", "https://east.example:8443"),
        ("server", "https://east.example/api/v1/namespaces/a/services/b/proxy"),
        ("server", "https://otherfleet.example:6443"),
        ("server", "https://gateway.example/c-1/../c-2"),
        ("server", "http://east.example"),
        ("proxy-url", "http://west.example"),
        ("tls-server-name", "west.example"),
        ("insecure-skip-tls-verify", True),
        ("certificate-authority", "ca.crt"),
    ],
)
def test_a_plugins_token_cannot_be_sent_elsewhere(source, key, value):
    with pytest.raises(UnusableClusterError, match=key):
        source({key: value})


def test_a_profile_passes_on_its_config_but_never_arguments():
    extensions = [
        {"name": EXEC_EXTENSION, "extension": {"clusterName": "east"}},
        {"name": "clusterprofiles.multicluster.x-k8s.io/exec/additional-args", "extension": ["--more"]},
    ]
    credentials = from_profile({"extensions": extensions}).credentials
    assert credentials.command == ("/bin/login", "token")
    assert credentials.cluster["config"] == {"clusterName": "east"}


def test_an_unchanged_source_gives_an_equal_endpoint_so_that_the_connection_stays():
    assert from_exec({}) == from_exec({})
    assert from_secret(kubeconfig()) != from_secret(kubeconfig(user={"token": "rotated"}))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in ("allowed", "allowed-not"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "config").write_text(json.dumps(kubeconfig()))
    folder = tmp_path / "allowed"
    for link, target in {"inside": "config", "outside": "../allowed-not/config", "loop": "loop"}.items():
        (folder / link).symlink_to(target)
    (folder / "huge").write_bytes(b"#" * (2 << 20))
    monkeypatch.chdir(folder)
    return folder


def test_a_path_may_be_a_link_within_the_folder(folder):
    assert from_path(folder / "inside", folder).credentials == Identity(TOKEN)


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("config", "is outside"),
        ("{}/../allowed-not/config", "is outside"),
        ("{}-not/config", "is outside"),
        ("{}/outside", "is outside"),
        ("{}", "not a file"),
        ("{}/absent", "does not exist"),
        ("{}/loop", "cannot be read|not a file"),
        ("{}/\0", "cannot be read"),
        ("{}/huge", "1 MiB"),
    ],
)
def test_a_path_is_confined_to_small_files_in_the_folder(folder, path, cause):
    with pytest.raises(UnusableClusterError, match=cause):
        from_path(path.format(folder), folder)
