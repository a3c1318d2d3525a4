# Serves `multidispatch logs` through the manager's API server. Read docs/logs.md first: while no replica
# is ready, namespaces cannot finish deleting. Each worker also needs worker/optional/logs.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - api-service.yaml
  - roles.yaml
patches:
  - path: deployment-patch.yaml
    target: {kind: Deployment, name: multidispatch}
  - target: {kind: Service, name: multidispatch-webhook}
    patch: |
      - op: add
        path: /spec/ports/-
        value: {name: logs, port: 9444, targetPort: logs}
  - target: {kind: NetworkPolicy, name: multidispatch}
    patch: |
      - op: add
        path: /spec/ingress/0/ports/-
        value: {port: logs}
replacements:
  - source: {kind: Service, name: multidispatch-webhook, fieldPath: metadata.namespace}
    targets:
      - select: {kind: APIService, name: v1alpha1.logs.multidispatch.dev}
        fieldPaths: [spec.service.namespace]
      - select: {kind: APIService, name: v1alpha1.logs.multidispatch.dev}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
      - select: {kind: Role, name: multidispatch-logs}
        fieldPaths: [metadata.namespace]
      - select: {kind: RoleBinding, name: multidispatch-logs}
        fieldPaths: [metadata.namespace, subjects.0.namespace]
      - select: {kind: ClusterRoleBinding, name: multidispatch-logs}
        fieldPaths: [subjects.0.namespace]
      - select: {kind: ClusterRoleBinding, name: multidispatch-logs-certificate}
        fieldPaths: [subjects.0.namespace]
