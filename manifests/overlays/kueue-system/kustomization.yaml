# Beside Kueue, where an existing MultiKueue set-up keeps its workers' Secrets.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kueue-system
resources:
  - ../../base
