# As a part of Kubeflow, in its namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kubeflow
resources:
  - ../../base
  - network-policy.yaml
patches:
  # The API server is outside the mesh, and could not reach the webhook through a sidecar.
  - target: {kind: Deployment, name: multidispatch}
    patch: |
      - op: add
        path: /spec/template/metadata/labels/sidecar.istio.io~1inject
        value: "false"
  - target: {kind: ClusterRole, name: multidispatch-viewer}
    patch: |
      - op: add
        path: /metadata/labels/rbac.authorization.kubeflow.org~1aggregate-to-kubeflow-view
        value: "true"
  - target: {kind: ClusterRole, name: multidispatch-policy-editor}
    patch: |
      - op: add
        path: /metadata/labels/rbac.authorization.kubeflow.org~1aggregate-to-kubeflow-admin
        value: "true"
  # Nothing in our own namespace may depend on our being up.
  - target: {group: admissionregistration.k8s.io, name: multidispatch-webhook}
    patch: |
      - op: add
        path: /webhooks/0/namespaceSelector/matchExpressions/0/values/-
        value: kubeflow
