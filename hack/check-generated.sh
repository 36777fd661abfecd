#!/usr/bin/env bash
# Usage: check-generated.sh PATH...
# Fails if `make generate` changes any of the paths.
set -euo pipefail

sums() { find "$@" -type f -exec cksum {} + | sort; }
before=$(sums "$@")
make --no-print-directory generate
if ! diff <(echo "$before") <(sums "$@") >&2; then
  echo "Generated files were out of date and have been rewritten. Commit them." >&2
  exit 1
fi
