apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata:
  name: hello
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: Never
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: pytorch
              image: busybox:1.37
              command: [sh, -c, echo hello; sleep 10]
              resources:
                requests: {cpu: 500m, memory: 64Mi}
