# The install that the suite expects.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../../../manifests/overlays/standalone
components:
  - ../../../manifests/components/pod-kinds
configMapGenerator:
  - name: multidispatch-settings
    namespace: multidispatch-system
    behavior: replace
    files:
      - settings.yaml
