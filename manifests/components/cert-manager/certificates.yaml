# A long-lived authority signs the certificate, so that renewing it changes nothing for the API server.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: multidispatch-self-signed
  namespace: NAMESPACE
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: webhook
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: multidispatch-ca
  namespace: NAMESPACE
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: webhook
spec:
  isCA: true
  commonName: multidispatch-ca
  duration: 87600h
  secretName: multidispatch-ca
  issuerRef: {name: multidispatch-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: multidispatch-ca
  namespace: NAMESPACE
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: webhook
spec:
  ca: {secretName: multidispatch-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: multidispatch-webhook
  namespace: NAMESPACE
  labels:
    app.kubernetes.io/name: multidispatch
    app.kubernetes.io/part-of: multidispatch
    app.kubernetes.io/component: webhook
spec:
  dnsNames: [multidispatch-webhook.NAMESPACE.svc]
  secretName: multidispatch-webhook-tls
  issuerRef: {name: multidispatch-ca}
