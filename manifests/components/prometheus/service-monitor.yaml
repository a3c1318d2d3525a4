apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: multidispatch
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/component: metrics
spec:
  jobLabel: app.kubernetes.io/name # The alerts rely on job="multidispatch".
  selector:
    matchLabels:
      app.kubernetes.io/name: multidispatch
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      interval: 30s
