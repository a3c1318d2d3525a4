# Lets a nameSuffix reach the places where the controller and its role name the webhook's objects.
nameReference:
  - kind: MutatingWebhookConfiguration
    fieldSpecs:
      - kind: Deployment
        path: spec/template/spec/containers/env/value
      - kind: ClusterRole
        path: rules/resourceNames
