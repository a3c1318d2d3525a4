apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: multidispatch
  labels:
    app.kubernetes.io/component: controller
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: multidispatch
      app.kubernetes.io/component: controller
