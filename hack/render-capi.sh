#!/usr/bin/env bash
# Usage: render-capi.sh VERSION KUBECTL core|bootstrap|control-plane FILE
# Renders one of Cluster API's component files from its Go module, as its release does.
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
version=$1 kubectl=$2 provider=$3 target=$4

case $provider in
  core) tree=core ;;
  bootstrap) tree=bootstrap/kubeadm ;;
  control-plane) tree=controlplane/kubeadm ;;
  *) die "unknown provider $provider" ;;
esac
stage "$target"
source=$(module_dir "sigs.k8s.io/cluster-api@$version")
# The module names staging images; a release names the promoted ones.
"$kubectl" kustomize "$source/$tree/config/default" | sed -E \
  -e "s|image: .*/k8s-staging-cluster-api/(.*):main$|image: registry.k8s.io/cluster-api/\1:$version|" \
  -e 's|imagePullPolicy: Always$|imagePullPolicy: IfNotPresent|' >"$work/components.yaml"
publish "$work/components.yaml" "$target"
