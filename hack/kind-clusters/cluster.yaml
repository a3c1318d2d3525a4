apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    kubeadmConfigPatches:
      # The suite binds its Pods to a simulated node. This controller would delete them for that.
      - |
        kind: ClusterConfiguration
        controllerManager:
          extraArgs:
            controllers: "*,bootstrapsigner,tokencleaner,-pod-garbage-collector-controller"
