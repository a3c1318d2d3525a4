apiVersion: v1
kind: Namespace
metadata:
  name: multidispatch-system
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    pod-security.kubernetes.io/enforce: restricted
