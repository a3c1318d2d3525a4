# Optional. It applies to the MultiKueueConfig of the same name.
apiVersion: multidispatch.dev/v1alpha1
kind: DispatchPolicy
metadata:
  name: workers
spec:
  follow:
    configMaps: true
    secrets: true
