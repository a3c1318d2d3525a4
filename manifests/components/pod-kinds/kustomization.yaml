# Dispatches Pods, Deployments, StatefulSets and LeaderWorkerSets.
# Each worker also needs worker/optional/pod-kinds.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: deployment-patch.yaml
    target: {kind: Deployment, name: multidispatch}
  - path: role-patch.yaml
    target: {kind: ClusterRole, name: multidispatch}
  - path: webhook-patch.yaml
    target: {kind: MutatingWebhookConfiguration, name: multidispatch-webhook}
