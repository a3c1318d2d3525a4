# Roles for sending ConfigMaps and Secrets along with jobs. They grant nothing until bound in a namespace:
# see examples/admin/propagation.yaml.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - roles.yaml
