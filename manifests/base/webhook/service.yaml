apiVersion: v1
kind: Service
metadata:
  name: multidispatch-webhook
  namespace: multidispatch-system
  labels:
    app.kubernetes.io/component: webhook
spec:
  selector:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/component: controller
  ports:
    - name: webhook
      port: 443
      targetPort: webhook
