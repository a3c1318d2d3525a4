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
            - name: MULTIDISPATCH_LOGS_API
              value: "true"
          ports:
            - name: logs
              containerPort: 9444
