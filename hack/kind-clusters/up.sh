#!/usr/bin/env bash
# Creates a manager and two workers, with Kueue and this checkout's controller. Rerun it after a change.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

KUEUE_VERSION=${KUEUE_VERSION:-v0.19.2}
NODE_IMAGE=${NODE_IMAGE:-kindest/node:v1.34.3}
IMAGE=multidispatch:dev

create() {
  if ! grep -qx "multidispatch-$1" <<<"$(existing)"; then
    kind create cluster --name "multidispatch-$1" --image "$NODE_IMAGE" --config "$HERE/cluster.yaml" --wait 3m
  fi
  kind get kubeconfig --name "multidispatch-$1" >"$STATE/$1.kubeconfig"
}

install_kueue() {
  on "$1" apply --server-side --force-conflicts \
    -f "https://github.com/kubernetes-sigs/kueue/releases/download/$KUEUE_VERSION/manifests.yaml"
}

turn_multikueue_off() {
  on manager -n kueue-system patch deployment kueue-controller-manager --type json -p \
    '[{"op": "add", "path": "/spec/template/spec/containers/0/args/-", "value": "--feature-gates=MultiKueue=false"}]'
}

install_controller() {
  docker build --tag "$IMAGE" "$ROOT"
  kind load docker-image --name multidispatch-manager "$IMAGE"
  on manager apply --server-side --force-conflicts -k "$HERE/manager"
  # The tag stays the same from one build to the next.
  on manager -n multidispatch-system rollout restart deployment/multidispatch
  on manager -n multidispatch-system rollout status deployment/multidispatch --timeout 5m
}

# As kind-worker-N, because the suite makes and deletes MultiKueueClusters named worker-N.
join() {
  local file=$STATE/$1.controller.kubeconfig
  on "$1" apply --server-side --force-conflicts -k "$ROOT/manifests/worker"
  on "$1" apply --server-side --force-conflicts -f "$ROOT/manifests/worker/optional/pod-kinds.yaml"
  cat >"$file" <<KUBECONFIG
clusters:
  - name: worker
    cluster:
      server: $(server_of "$1")
      certificate-authority-data: $(on "$1" config view --raw -o 'jsonpath={..certificate-authority-data}')
users:
  - name: multidispatch
    user:
      token: $(on "$1" -n multidispatch-system create token multidispatch --duration 720h)
contexts:
  - name: worker
    context: {cluster: worker, user: multidispatch}
KUBECONFIG
  on manager -n multidispatch-system create secret generic "kind-$1" --from-file "kubeconfig=$file" \
    --dry-run=client -o yaml | on manager apply --server-side -f -
  on manager apply --server-side -f - <<CLUSTER
apiVersion: kueue.x-k8s.io/v1beta2
kind: MultiKueueCluster
metadata:
  name: kind-$1
spec:
  clusterSource:
    kubeConfig: {locationType: Secret, location: kind-$1}
CLUSTER
  on manager wait "multikueuecluster/kind-$1" --for condition=Active --timeout 2m
}

need docker kind kubectl
umask 077
mkdir -p "$STATE"
for cluster in "${CLUSTERS[@]}"; do
  create "$cluster"
  install_kueue "$cluster"
done
turn_multikueue_off
for cluster in "${CLUSTERS[@]}"; do
  on "$cluster" -n kueue-system rollout status deployment/kueue-controller-manager --timeout 5m
done
install_controller
for worker in "${WORKERS[@]}"; do
  join "$worker"
done
echo "Ready. Try: kubectl --kubeconfig $STATE/manager.kubeconfig get workerstatuses"
