# Install one of ../overlays, not this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: multidispatch-system
resources:
  - crds/dispatchpolicies.yaml
  - crds/workerstatuses.yaml
  - rbac/certificate.yaml
  - rbac/controller.yaml
  - rbac/users.yaml
  - manager/deployment.yaml
  - manager/disruption-budget.yaml
  - manager/service-account.yaml
  - webhook/configurations.yaml
  - webhook/secret.yaml
  - webhook/service.yaml
configMapGenerator:
  - name: multidispatch-settings
    files:
      - manager/settings.yaml
configurations:
  - webhook/name-references.yaml
labels:
  - pairs:
      app.kubernetes.io/name: multidispatch
      app.kubernetes.io/part-of: multidispatch
    includeTemplates: true
