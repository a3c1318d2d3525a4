# While Kueue's MultiKueue stays on. Answers only AdmissionChecks of multidispatch.dev/dispatcher.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../kueue-system
patches:
  - path: deployment-patch.yaml
    target: {kind: Deployment, name: multidispatch}
