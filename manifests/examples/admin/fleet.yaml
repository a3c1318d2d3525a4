# On the manager. Each worker needs a Secret of its name in the controller's namespace.
apiVersion: kueue.x-k8s.io/v1beta2
kind: AdmissionCheck
metadata:
  name: multidispatch
spec:
  controllerName: kueue.x-k8s.io/multikueue # Side by side: multidispatch.dev/dispatcher
  parameters: {apiGroup: kueue.x-k8s.io, kind: MultiKueueConfig, name: workers}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueConfig
metadata:
  name: workers
spec:
  clusters: [worker-1, worker-2]
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: worker-1
spec:
  clusterSource:
    kubeConfig: {locationType: Secret, location: worker-1}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: worker-2
spec:
  clusterSource:
    kubeConfig: {locationType: Secret, location: worker-2}
