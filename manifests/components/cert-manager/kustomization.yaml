# Leaves the webhook certificate to cert-manager. The controller loses its right to write one.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {labelSelector: app.kubernetes.io/component=certificate}
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata: {name: any}
  - path: deployment-patch.yaml
    target: {kind: Deployment, name: multidispatch}
  - target: {group: admissionregistration.k8s.io, name: multidispatch-webhook}
    patch: |
      apiVersion: v1
      kind: Any
      metadata:
        name: any
        annotations:
          cert-manager.io/inject-ca-from: NAMESPACE/multidispatch-webhook
resources:
  - certificates.yaml
replacements:
  - source: {kind: Service, name: multidispatch-webhook, fieldPath: metadata.namespace}
    targets:
      - select: {group: cert-manager.io, labelSelector: app.kubernetes.io/name=multidispatch}
        fieldPaths: [metadata.namespace]
      - select: {kind: Certificate, name: multidispatch-webhook}
        fieldPaths: [spec.dnsNames.0]
        options: {delimiter: ., index: 1}
      - select: {group: admissionregistration.k8s.io, name: multidispatch-webhook}
        fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
        options: {delimiter: /, index: 0}
