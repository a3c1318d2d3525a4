apiVersion: apps/v1
kind: Deployment
metadata:
  name: multidispatch
spec:
  template:
    spec:
      containers:
        - name: controller
          env:
            - name: MULTIDISPATCH_WEBHOOK_CERT_DIR
              value: /etc/multidispatch-tls
          volumeMounts:
            - name: certificate
              mountPath: /etc/multidispatch-tls
              readOnly: true
      volumes:
        - name: certificate
          secret:
            secretName: multidispatch-webhook-tls
