apiVersion: v1
kind: ServiceAccount
metadata:
  name: multidispatch
  namespace: multidispatch-system
  labels:
    app.kubernetes.io/component: controller
