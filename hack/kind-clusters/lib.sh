# shellcheck shell=bash
# What the scripts share. Each kubeconfig lives in $STATE, so yours is neither read nor changed.

HERE=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
ROOT=$(cd "$HERE/../.." && pwd)
STATE=$ROOT/.kind
read -ra WORKERS <<<"$(seq -s ' ' -f 'worker-%g' "${WORKER_COUNT:-2}")"
export CLUSTERS=(manager "${WORKERS[@]}")
export KUBECONFIG=$STATE/unused.kubeconfig

fail() {
  echo "error: $*" >&2
  exit 1
}

need() {
  for program in "$@"; do
    command -v "$program" >/dev/null || fail "$program is not on the PATH; install it"
  done
  docker info >/dev/null 2>&1 || fail "the Docker engine does not answer; start it"
}

# on CLUSTER ARGUMENTS... runs kubectl there.
on() {
  kubectl --kubeconfig "$STATE/$1.kubeconfig" "${@:2}"
}

# The address that works between kind's containers. A kubeconfig's own works only on the host.
server_of() {
  echo "https://multidispatch-$1-control-plane:6443"
}

# The names of our kind clusters that exist, however many workers there are.
existing() {
  kind get clusters 2>/dev/null | grep -E '^multidispatch-(manager|worker-[0-9]+)$' || true
}
