apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: hello
  namespace: default
  labels:
    kueue.x-k8s.io/queue-name: user-queue
spec:
  entrypoint: python -c "import ray; ray.init(); print(ray.cluster_resources())"
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    headGroupSpec:
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: head
              image: rayproject/ray:2.46.0
              resources:
                requests: {cpu: "1", memory: 2Gi}
