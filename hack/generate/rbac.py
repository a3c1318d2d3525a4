"""Roles and bindings, from the permissions that the code declares."""

from hack.generate.objects import NAME, NAMESPACE, WEBHOOK, labelled
from multidispatch.api import logs
from multidispatch.api.permissions import READ, Feature, Permission, Scope, binding_of, rules_of
from multidispatch.api.resources import (
    CLUSTER_ROLES,
    CONFIG_MAPS,
    DISPATCH_POLICIES,
    RBAC,
    ROLES,
    WORKER_STATUSES,
)
from multidispatch.dispatch.permissions import rules, worker_rules
from multidispatch.server import issuer


def controller():
    return [
        *_granted(NAME, "controller", rules(Scope.MANAGER)),
        *_granted(NAME, "controller", rules(Scope.OWN_NAMESPACE), NAMESPACE),
    ]


def certificate():
    def needed(scope):
        found = rules_of(one for one in issuer.PERMISSIONS if one.scope is scope)
        return [rule | {"resourceNames": [WEBHOOK]} for rule in found]

    return [
        *_granted(f"{NAME}-certificate", "certificate", needed(Scope.MANAGER)),
        *_granted(f"{NAME}-certificate", "certificate", needed(Scope.OWN_NAMESPACE), NAMESPACE),
    ]


def users():
    """They aggregate into Kueue's own roles for users and admins."""
    user, admin = {"rbac.kueue.x-k8s.io/batch-user": "true"}, {"rbac.kueue.x-k8s.io/batch-admin": "true"}
    view = rules_of(Permission(Scope.MANAGER, READ, one) for one in (DISPATCH_POLICIES, WORKER_STATUSES))
    edit = rules_of([Permission(Scope.MANAGER, f"{READ} create update patch delete", DISPATCH_POLICIES)])
    return [
        _role(f"{NAME}-viewer", "user-roles", view, labels=user | admin),
        _role(f"{NAME}-policy-editor", "user-roles", edit, labels=admin),
    ]


def pod_kind_rules():
    return rules(Scope.MANAGER, [Feature.POD_KINDS])


def propagation():
    """Unbound: an admin binds them in each namespace whose objects may travel."""
    return [
        _role(f"{NAME}-{feature.value}", "propagation", rules(Scope.MANAGER_NAMESPACES, [feature]))
        for feature in (Feature.CONFIG_MAPS, Feature.SECRETS)
    ]


def logs_api():
    def one_object(verbs, resource, name):
        return rules_of([Permission(Scope.MANAGER, verbs, resource)])[0] | {"resourceNames": [name]}

    # Not a RoleBinding in kube-system, which an overlay's namespace would move.
    front_proxy = one_object("get", CONFIG_MAPS, logs.AUTHENTICATION)
    ca_bundle = one_object("get update", logs.API_SERVICES, logs.API_SERVICE)
    return [
        *_granted(f"{NAME}-logs", "logs", [*rules(Scope.MANAGER, [Feature.LOGS]), front_proxy]),
        *_granted(f"{NAME}-logs", "logs", rules(Scope.OWN_NAMESPACE, [Feature.LOGS]), NAMESPACE),
        *_granted(f"{NAME}-logs-certificate", "certificate", [ca_bundle]),
        *_log_callers(),
    ]


def _log_callers():
    """Lets everyone ask. The answer depends on their right to pods/log, which the API itself reviews."""
    asking = rules_of([Permission(Scope.MANAGER, "get", logs.RUNS, logs.SUBRESOURCE)])
    role, binding = _granted(f"{NAME}-logs-caller", "logs", asking)
    return role, binding | {"subjects": [{"apiGroup": RBAC, "kind": "Group", "name": "system:authenticated"}]}


def worker(feature):
    name = f"{NAME}-worker" + ("" if feature is Feature.CORE else f"-{feature.value}")
    cluster_wide, namespaced = worker_rules([feature])
    return [
        *(_granted(name, "worker", cluster_wide) if cluster_wide else ()),
        *(_granted(f"{name}-namespaced", "worker", namespaced) if namespaced else ()),
    ]


def _role(name, component, allowed, namespace="", labels=None):
    resource = ROLES if namespace else CLUSTER_ROLES
    return labelled(resource.new(name, namespace, rules=allowed), component, labels)


def _granted(name, component, allowed, namespace=""):
    role = _role(name, component, allowed, namespace)
    return role, labelled(binding_of(role, NAME, NAMESPACE), component)
