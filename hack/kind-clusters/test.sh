#!/usr/bin/env bash
# Runs the suite on the clusters of up.sh, and collects their logs if it fails. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

need docker kind make
for cluster in "${CLUSTERS[@]}"; do
  [[ -f $STATE/$cluster.kubeconfig ]] || fail "there is no cluster $cluster; run $HERE/up.sh"
done
arguments=("--manager=$STATE/manager.kubeconfig")
for worker in "${WORKERS[@]}"; do
  arguments+=("--worker=$STATE/$worker.kubeconfig,$(server_of "$worker")")
done
if ! make -C "$ROOT" e2e ARGS="$(printf '%q ' "${arguments[@]}" "$@")"; then
  "$HERE/logs.sh"
  exit 1
fi
