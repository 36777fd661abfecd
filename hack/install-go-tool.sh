#!/usr/bin/env bash
# Usage: install-go-tool.sh PACKAGE[@VERSION] FILE
# Without a version, the package is built from this module's go.mod and shares its build cache.
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
package=$1 target=$2

stage "$target"
GOBIN="$work/bin" go install -ldflags='-s -w' "$package"
publish "$work"/bin/* "$target"
