apiVersion: v1
kind: Service
metadata:
  name: multidispatch-metrics
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/component: metrics
spec:
  clusterIP: None # Each replica is scraped on its own.
  selector:
    app.kubernetes.io/name: multidispatch
  ports:
    - name: metrics
      port: 8081
      targetPort: metrics
