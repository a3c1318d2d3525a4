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
            - name: MULTIDISPATCH_POD_KINDS
              value: "true"
