"""Whether the controller's credentials for a worker can be read, and how long they last."""

import base64
import time

from multidispatch.api.multikueue import KubeconfigSecret, MultiKueueCluster
from multidispatch.api.objects import timestamp
from multidispatch.api.resources import SECRETS, Json
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.connect import Caller
from multidispatch.cli.output import age
from multidispatch.fleet.renewal import renewal_due
from multidispatch.kube.endpoint import Endpoint
from multidispatch.kube.errors import CredentialError
from multidispatch.kube.expiry import expires_at
from multidispatch.kube.kubeconfig import read_kubeconfig

SOON = 14 * 86400
RENEWAL_SLACK = 120.0


class _OutOfReachError(Exception):
    """The credentials come from the controller's own files or plugins."""


async def check_credentials(manager: Caller, cluster: MultiKueueCluster, found: Findings) -> Endpoint | None:
    rejoin, name = (
        f"Run `multidispatch join {cluster.name}`.",
        f"Secret {manager.namespace}/{cluster.location}",
    )
    try:
        if cluster.profile or cluster.location_type != "Secret":
            raise _OutOfReachError
        if not (raw := await manager.client.find(SECRETS, cluster.location, manager.namespace)):
            found.fail(
                f"{name} does not exist", f"{rejoin} If the controller uses another namespace, give -n."
            )
            return None
        secret = KubeconfigSecret.of(raw)
        endpoint = read_kubeconfig(base64.b64decode(secret.kubeconfig or ""), _stop_at_plugin)
    except _OutOfReachError:
        found.warn(
            "only the controller has them, so its permissions and queues go untested", "Try a job there."
        )
        return None
    except CredentialError as error:
        found.fail(f"{name} has no usable `kubeconfig`: {error}", rejoin)
        return None
    judge_expiry(expires_at(await endpoint.credentials.current()), renewal_due(secret), time.time(), found)
    return endpoint


def judge_expiry(expiry: float | None, renewal: float | None, now: float, found: Findings) -> None:
    rejoin = f"Run `multidispatch join {found.cluster}`, whose tokens the controller renews."
    if expiry is None:
        found.ok("they state no expiry")
    elif expiry <= now:
        found.fail(f"they expired at {timestamp(max(expiry, 0))}", rejoin)
    elif renewal is None and expiry < now + SOON:
        found.warn(f"they expire in {age(expiry - now)}, and nothing renews them", rejoin)
    elif renewal and renewal < now - RENEWAL_SLACK:
        fix = "See that the controller runs, and read the MultiKueueCluster's TokenNotRenewed events."
        found.fail(f"renewal is overdue by {age(now - renewal)}, and they expire in {age(expiry - now)}", fix)
    else:
        found.ok(
            f"valid for {age(expiry - now)}{'' if renewal is None else ', and renewed by the controller'}"
        )


def _stop_at_plugin(section: Json, endpoint: Endpoint) -> Endpoint:
    raise _OutOfReachError
