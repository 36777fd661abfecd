#!/usr/bin/env bash
# Usage: build-containerd.sh VERSION FOLDER
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
version=$1 target=$2

module=github.com/containerd/containerd
[[ $version == v1.* ]] || module+=/${version%%.*}
stage "$target"
source=$(module_dir "$module@$version")
# `go install` refuses 1.7 for the exclude line in its go.mod, so build inside the module.
CGO_ENABLED=0 go -C "$source" build -mod=readonly -buildvcs=false -o "$work/bin/" \
  -tags no_aufs,no_btrfs,no_devmapper,no_zfs,no_tracing,urfave_cli_no_docs \
  -ldflags "-s -w -X $module/version.Version=$version" \
  ./cmd/containerd ./cmd/containerd-shim-runc-v2 ./cmd/ctr
publish "$work/bin" "$target"
