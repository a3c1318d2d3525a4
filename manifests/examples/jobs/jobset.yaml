apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata:
  name: hello
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  replicatedJobs:
    - name: workers
      replicas: 2
      template:
        spec:
          template:
            spec:
              restartPolicy: Never
              containers:
                - name: main
                  image: busybox:1.37
                  command: [sh, -c, echo hello; sleep 10]
                  resources:
                    requests: {cpu: 500m, memory: 64Mi}
