#!/usr/bin/env bash
# Usage: install-golangci-lint.sh VERSION FILE
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
version=$1 target=$2

stage "$target"
if has_micromamba; then
  conda_install "golangci-lint==$version"
  publish "$work/conda/bin/golangci-lint" "$target"
else
  release="github.com/golangci/golangci-lint/releases/download/v$version"
  name="golangci-lint-$version-$(go env GOHOSTOS)-$(go env GOHOSTARCH)"
  download "$release/golangci-lint-$version-checksums.txt" "$work/sums"
  download "$release/$name.tar.gz" "$work/$name.tar.gz"
  verify "$work/$name.tar.gz" "$(awk -v file="$name.tar.gz" '$2 == file {print $1}' "$work/sums")"
  tar -xzf "$work/$name.tar.gz" -C "$work" "$name/golangci-lint"
  publish "$work/$name/golangci-lint" "$target"
fi
