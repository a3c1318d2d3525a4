# Kubeflow's own policies admit only traffic from within its namespace.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: multidispatch
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: controller
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: multidispatch
  policyTypes: [Ingress]
  ingress:
    - ports:
        - port: webhook
        - port: metrics
