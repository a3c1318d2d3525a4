#!/usr/bin/env bash
# Deletes the clusters and their kubeconfigs. Collected logs stay.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

need docker kind
for name in $(existing); do
  kind delete cluster --name "$name"
done
rm -f "$STATE"/*.kubeconfig
