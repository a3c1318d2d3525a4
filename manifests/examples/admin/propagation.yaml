# On the manager, with the propagation component: lets this namespace's objects follow its jobs.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: multidispatch-follow-configmaps
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: multidispatch-follow-configmaps}
subjects:
  - {kind: ServiceAccount, name: multidispatch, namespace: multidispatch-system} # The controller's namespace.
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: multidispatch-follow-secrets
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: multidispatch-follow-secrets}
subjects:
  - {kind: ServiceAccount, name: multidispatch, namespace: multidispatch-system} # The controller's namespace.
