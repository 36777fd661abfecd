#!/usr/bin/env bash
# Usage: build-coredns.sh VERSION FILE
# Keeps the plugins that a cluster's Corefile is likely to use. The rest need several cloud SDKs to compile.
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
version=$1 target=$2
plugins='autopath|bind|bufsize|cache|debug|errors|file|forward|health|hosts|kubernetes|loadbalance|log|loop'
plugins+='|metadata|metrics|ready|reload|rewrite|root|template|whoami'

stage "$target"
source=$(module_dir "github.com/coredns/coredns@$version")
cp -R "$source" "$work/src"
chmod -R u+w "$work/src"
awk -v keep="/plugin/($plugins)\"" '$1 != "_" || $2 ~ keep' "$source/core/plugin/zplugin.go" >"$work/src/core/plugin/zplugin.go"
CGO_ENABLED=0 go -C "$work/src" build -mod=readonly -buildvcs=false -ldflags='-s -w' -o "$work/coredns" .
publish "$work/coredns" "$target"
