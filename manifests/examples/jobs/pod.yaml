# Needs the pod-kinds component.
apiVersion: v1
kind: Pod
metadata:
  name: hello
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: busybox:1.37
      command: [sh, -c, echo hello; sleep 10]
      resources:
        requests: {cpu: 500m, memory: 64Mi}
