#!/bin/sh
# Usage: demo.sh up KUBECTL BUNDLE | demo.sh down
# Makes a cluster of three lab hosts, or removes it all.
set -eu
state=out/demo

if [ "$1" = down ]; then
  bin/lab down
  rm -rf "$state"
  exit
fi

kubectl=$2 bundle=$3
# The state of a lab that has gone describes hosts that no longer exist.
bin/lab run true 2>/dev/null || rm -rf "$state"
inventory=$(bin/lab up 3)
bin/lab run bin/hawser up demo -i "$inventory" --control-planes 1 --workers 2 --bundle "$bundle" --state-dir "$state" --yes
(umask 077 && bin/lab run bin/hawser kubeconfig demo --state-dir "$state" >"$state/kubeconfig")
echo
bin/lab run "$kubectl" --kubeconfig "$state/kubeconfig" --cache-dir "$state/kubectl-cache" get nodes -o wide

cat <<TEXT

The hosts are on a sealed network, so commands reach them through \`bin/lab run\`, as root:

  bin/lab run $kubectl --kubeconfig $state/kubeconfig get pods -A
  bin/lab run bin/hawser status demo --state-dir $state
  bin/lab run bin/hawser scale demo --workers 1 --state-dir $state
  bin/lab run bin/hawser down demo --state-dir $state

To remove the cluster and the hosts:

  make demo-down
TEXT
