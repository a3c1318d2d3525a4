"""Whether the controller's account on a worker may do what the controller will ask."""

import asyncio
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from multidispatch.api.joined import Joined
from multidispatch.api.multikueue import MultiKueueCluster
from multidispatch.api.objects import dig
from multidispatch.api.permissions import Feature
from multidispatch.api.resources import WORKLOADS, Json, Resource
from multidispatch.cli.admin.account import external_kinds, rules_for
from multidispatch.cli.admin.check.findings import Findings
from multidispatch.cli.admin.check.layout import Layout
from multidispatch.cli.admin.check.worker_queues import expected_queues
from multidispatch.cli.output import some
from multidispatch.kinds.registry import BUILT_IN
from multidispatch.kube.client import Client
from multidispatch.kube.watches import Discovery

REVIEWS = Resource("authorization.k8s.io/v1", "SelfSubjectAccessReview", "selfsubjectaccessreviews")
AT_ONCE = 16


class Need(NamedTuple):
    verb: str
    group: str
    resource: str
    namespace: str = ""


async def check_permissions(
    client: Client, discovery: Discovery, layout: Layout, cluster: MultiKueueCluster, found: Findings
) -> None:
    joined = Joined.of(cluster)
    followed = _features_of_policies(layout, cluster.name)
    rules = rules_for(joined.but(features=(*joined.features, *followed)))
    kinds = [*BUILT_IN, *external_kinds(joined.kinds)]
    used = {one for kind in kinds for one in (kind.resource, *kind.references)}
    absent = {(one.group, one.plural) for one in used if not discovery.serves(one)}
    denied = await _denied(client, _needs(rules.cluster_wide, absent))
    # Most accounts may write everywhere, which saves asking about each namespace.
    confined = await _denied(client, _needs(rules.namespaced, absent))
    namespaces = sorted({queue.namespace for queue in expected_queues(layout, cluster)})
    denied += await _denied(client, (need._replace(namespace=one) for need in confined for one in namespaces))

    vital = {WORKLOADS.plural, *(kind.resource.plural for kind in kinds)}
    features = "".join(
        f" --feature {one.value}" for one in dict.fromkeys((*joined.features, *followed)) if followed
    )
    fix = f"Run `multidispatch join {cluster.name}{features}`."
    if needed := [need for need in denied if need.resource in vital]:
        found.fail(f"the account may not {_words(needed)}", fix)
    if useful := [need for need in denied if need.resource not in vital]:
        found.warn(f"jobs can run, but some features cannot: the account may not {_words(useful)}", fix)
    found.ok_unless_faulted("the account has all that it needs")


def _features_of_policies(layout: Layout, cluster: str) -> Iterable[Feature]:
    follows = [layout.policy_of(check).follow for check in layout.checks_using(cluster)]
    wanted = {
        Feature.NAMESPACES: any(follow.namespace for follow in follows),
        Feature.CONFIG_MAPS: any(follow.config_maps for follow in follows),
        Feature.SECRETS: any(follow.secrets for follow in follows),
    }
    return [feature for feature, is_on in wanted.items() if is_on]


def _needs(rules: list[Json], absent: set[tuple[str, str]]) -> Iterator[Need]:
    for rule in rules:
        [group] = rule["apiGroups"]
        for resource in rule["resources"]:
            if (group, resource.partition("/")[0]) not in absent:
                yield from (Need(verb, group, resource) for verb in rule["verbs"])


async def _denied(client: Client, needs: Iterable[Need]) -> list[Need]:
    """Asks the API server itself, since RBAC may not be its only authorizer."""

    async def allowed(need: Need) -> bool:
        resource, _, subresource = need.resource.partition("/")
        attributes = need._asdict() | {"resource": resource, "subresource": subresource}
        return bool(
            dig(await client.create(REVIEWS, {"spec": {"resourceAttributes": attributes}}), "status.allowed")
        )

    asked, denied = list(needs), []
    for start in range(0, len(asked), AT_ONCE):
        batch = asked[start : start + AT_ONCE]
        answers = await asyncio.gather(*map(allowed, batch))
        denied += [need for need, answer in zip(batch, answers, strict=True) if not answer]
    return denied


def _words(needs: list[Need]) -> str:
    """Like: create, delete jobs in research; list, watch workloads."""
    by_resource: dict[tuple[str, bool], list[Need]] = {}
    for need in needs:
        by_resource.setdefault((need.resource, bool(need.namespace)), []).append(need)
    return "; ".join(
        f"{some(one.verb for one in group)} {resource}"
        + (f" in {some(one.namespace for one in group)}" if namespaced else "")
        for (resource, namespaced), group in by_resource.items()
    )
