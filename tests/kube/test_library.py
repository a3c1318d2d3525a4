import base64
import json
from functools import partial

from kubernetes_asyncio.config.incluster_config import InClusterConfigLoader

from multidispatch.kube import library, own_config
from multidispatch.kube.own_config import load_own_config


async def test_in_a_pod_the_service_account_is_used(tmp_path, monkeypatch):
    (tmp_path / "token").write_text("mounted")
    (tmp_path / "ca.crt").write_text("authority")
    loader = partial(InClusterConfigLoader, str(tmp_path / "token"), str(tmp_path / "ca.crt"))
    monkeypatch.setattr(
        library,
        "load_incluster_config",
        lambda client_configuration: loader().load_and_set(client_configuration),
    )
    (tmp_path / "namespace").write_text("research")
    monkeypatch.setattr(own_config, "POD_NAMESPACE", tmp_path / "namespace")
    monkeypatch.delenv("KUBECONFIG", raising=False)
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "6443")

    config = await load_own_config()
    endpoint = config.endpoint

    assert config.namespace == "research"
    assert (endpoint.server, endpoint.ca) == ("https://127.0.0.1:6443", b"authority")
    assert (await endpoint.credentials.current()).token == "mounted"


async def test_an_oidc_providers_token_is_used(tmp_path):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": 4_000_000_000}).encode()).decode().rstrip("=")
    token = f"header.{claims}.signature"
    config = {
        "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:6443"}}],
        "users": [{"name": "u", "user": {"auth-provider": {"name": "oidc", "config": {"id-token": token}}}}],
    }
    (tmp_path / "config").write_text(json.dumps(config))

    endpoint = (await load_own_config(tmp_path / "config")).endpoint

    assert (await endpoint.credentials.current()).token == token
