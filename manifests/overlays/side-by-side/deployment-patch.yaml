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
            - name: MULTIDISPATCH_CONTROLLER_NAME
              value: multidispatch.dev/dispatcher
