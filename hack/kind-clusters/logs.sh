#!/usr/bin/env bash
# Saves the logs of every node and Pod.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

need docker kind
for name in $(existing); do
  kind export logs --name "$name" "$STATE/logs/$name" || echo "warning: the logs of $name are incomplete" >&2
done
