import base64
import json

import pytest

from multidispatch.api import names
from multidispatch.api.multikueue import KubeconfigSecret
from multidispatch.api.objects import seconds_of
from multidispatch.fleet.renewal import next_renewal, renewal_due
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.tokens import Token, request_token
from tests.kube.mock import Script, client_of

NOW = 1_800_000_000


def jwt(account="ours", life=3600, **claims):
    claims = {"sub": f"system:serviceaccount:system:{account}", "iat": NOW, "exp": NOW + life} | claims
    return f"header.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.signature"


@pytest.mark.parametrize(("life", "wait"), [(3600, 1200), (1, 200), (-5, 200), (10**30, 122 * 86400)])
def test_renewal_comes_after_a_third_of_any_believable_life(life, wait):
    assert seconds_of(next_renewal(Token.parse(jwt(life=life)), NOW)) == NOW + wait


@pytest.mark.parametrize(("mark", "due"), [(None, None), ("now", 0), ("", 0), ("2027-01-15T08:00:00Z", NOW)])
def test_only_a_marked_secret_is_due(mark, due):
    annotations = {"other": "s3cret"} | ({} if mark is None else {names.RENEW_TOKEN_AT: mark})
    secret = KubeconfigSecret.of({"metadata": {"name": "east", "annotations": annotations}})
    assert renewal_due(secret) == due
    assert "s3cret" not in repr(secret)


async def test_a_token_is_requested_for_the_named_account():
    script = Script({"status": {"token": jwt(life=900)}})
    async with client_of(script) as client:
        token = await request_token(client, "system", "ours", 3600)
    assert script.requests[0].path == "/api/v1/namespaces/system/serviceaccounts/ours/token"
    assert (script.bodies, token.life) == ([{"spec": {"expirationSeconds": 3600}}], 900)
    assert "header" not in repr(token)


@pytest.mark.parametrize(
    "answer",
    [None, 7, "opaque", jwt("theirs"), jwt(exp=None), jwt(sub="alice"), jwt() + "\n  exec: {}", jwt() + "'#"],
)
async def test_anything_else_that_a_worker_returns_is_refused(answer):
    async with client_of(Script({"status": {"token": answer}})) as client:
        with pytest.raises(CredentialError):
            await request_token(client, "system", "ours", 3600)
