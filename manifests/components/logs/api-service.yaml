# Its caBundle is written by the controller, or by cert-manager if that component is in use.
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata:
  name: v1alpha1.logs.multidispatch.dev
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: logs
  annotations:
    cert-manager.io/inject-ca-from: NAMESPACE/multidispatch-webhook
spec:
  group: logs.multidispatch.dev
  version: v1alpha1
  groupPriorityMinimum: 100
  versionPriority: 100
  service:
    name: multidispatch-webhook
    namespace: NAMESPACE
    port: 9444
