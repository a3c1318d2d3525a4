# The account through which the manager uses a worker. Nothing of ours runs there.
# Each file in optional/ adds the permissions of one feature.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - account.yaml
  - roles.yaml
