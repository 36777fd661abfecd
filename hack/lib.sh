# shellcheck shell=bash
# Shared by the scripts that hack/tools.mk runs.
set -euo pipefail

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# stage TARGET sets $work to a scratch folder on TARGET's file system, so that publish is one rename.
stage() {
  mkdir -p "$(dirname "$1")"
  work=$(mktemp -d "$(cd "$(dirname "$1")" && pwd)/.partial.XXXXXX")
  trap 'chmod -R u+w "$work" && rm -rf "$work"' EXIT
}

# publish PATH TARGET puts a finished file or folder in place, dated now so that make sees it as fresh.
publish() {
  touch "$1"
  if [ -d "$2" ]; then mv "$2" "$work/replaced"; fi
  mv -f "$1" "$2"
}

has_micromamba() {
  command -v micromamba >/dev/null
}

# conda_install SPEC... unpacks conda-forge packages, without their dependencies, into $work/conda/bin.
conda_install() {
  micromamba create --quiet --yes --no-deps --always-copy --override-channels -c conda-forge -p "$work/conda" "$@"
}

# download HOST/PATH FILE fetches from upstream, or from under $TOOLS_MIRROR when that is set.
download() {
  local url="https://$1"
  if [ -n "${TOOLS_MIRROR:-}" ]; then url="${TOOLS_MIRROR%/}/$1"; fi
  curl --fail --silent --show-error --location --retry 2 --connect-timeout 10 --speed-limit 1 --speed-time 30 \
    --output "$2" "$url" || die "cannot download $1; install micromamba or set TOOLS_MIRROR"
}

# verify FILE SHA256
verify() {
  local sum
  if command -v sha256sum >/dev/null; then sum=$(sha256sum <"$1"); else sum=$(shasum -a 256 <"$1"); fi
  [ "${sum%% *}" = "$2" ] || die "${1##*/} has SHA-256 ${sum%% *}, but its checksum file says '$2'"
}

# module_dir MODULE@VERSION prints the module's read-only source folder, downloading it if need be.
# It runs outside this module, whose go.sum would otherwise gain a line.
module_dir() {
  go -C / mod download "$1" && go -C / list -m -f '{{.Dir}}' "$1"
}
