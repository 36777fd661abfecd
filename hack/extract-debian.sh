#!/usr/bin/env bash
# Usage: extract-debian.sh SUITE PACKAGE,... FOLDER
# Unpacks Debian packages and their dependencies without installing them, and lists their versions in FOLDER/versions.
# They come from DEBIAN_MIRROR, else from this machine's sources if it runs SUITE, else from mmdebstrap's default.
# shellcheck source=hack/lib.sh
. "$(dirname "$0")/lib.sh"
suite=$1 packages=$2 target=$3

command -v mmdebstrap >/dev/null || die "mmdebstrap is missing; run hack/lab-packages"
sources=()
if [ -n "${DEBIAN_MIRROR:-}" ]; then
  sources=("$DEBIAN_MIRROR")
elif grep -qsx "VERSION_CODENAME=$suite" /etc/os-release; then
  for file in /etc/apt/sources.list.d/debian.sources /etc/apt/sources.list; do
    if grep -qsE '^(deb |Types:)' "$file"; then
      sources=("$file")
      break
    fi
  done
fi
stage "$target"
chmod 755 "$work" # apt downloads as an unprivileged user
# shellcheck disable=SC2016 # mmdebstrap gives the hook its $1
list_versions='for deb in "$1"/var/cache/apt/archives/*.deb; do dpkg-deb --show "$deb"; done >"$1/versions"'
mmdebstrap --quiet --variant=extract --include="$packages" --extract-hook="$list_versions" \
  "$suite" "$work/root.tar" "${sources[@]}"
# Going through an archive leaves every file to the caller, also when mmdebstrap ran in a user namespace.
mkdir "$work/root"
tar -xf "$work/root.tar" -C "$work/root" --no-same-owner --exclude=./dev
publish "$work/root" "$target"
