# The controller fills it. It is made here so that the controller needs no right to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  name: multidispatch-webhook
  labels:
    app.kubernetes.io/component: certificate
