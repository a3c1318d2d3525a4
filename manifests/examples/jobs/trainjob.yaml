# The runtime must exist, and be the same, on the manager and the workers.
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata:
  name: hello
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  runtimeRef:
    name: torch-distributed
  trainer:
    numNodes: 2
    command: [python, -c, print("hello")]
    resourcesPerNode:
      requests: {cpu: "1", memory: 1Gi}
