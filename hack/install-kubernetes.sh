#!/usr/bin/env bash
# Usage: install-kubernetes.sh VERSION FOLDER
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
version=$1 target=$2
programs=(kubeadm kubelet kubectl kube-apiserver kube-controller-manager kube-scheduler kube-proxy)

[ "$(go env GOHOSTOS)" = linux ] || die "Kubernetes releases its servers for Linux only; run this in a Linux VM or container"
stage "$target"
mkdir "$work/bin"
if has_micromamba; then
  conda_install "kubernetes-"{server,node,client}"==${version#v}"
  for program in "${programs[@]}"; do
    mv "$work/conda/bin/$program" "$work/bin/"
  done
else
  for program in "${programs[@]}"; do
    address="dl.k8s.io/release/$version/bin/linux/$(go env GOHOSTARCH)/$program"
    download "$address.sha256" "$work/sum"
    download "$address" "$work/bin/$program"
    verify "$work/bin/$program" "$(awk '{print $1}' "$work/sum")"
  done
fi
chmod 755 "$work"/bin/*
publish "$work/bin" "$target"
