#!/bin/sh
# Prints the path of golangci-lint, in the version that lint/go.mod pins. Building it takes
# minutes, so conda-forge's copy is used where micromamba can get one.
set -eu
module=$(dirname "$0")/lint/go.mod
version=$(sed -n 's|.*golangci-lint/v2 v\([0-9.]*\).*|\1|p' "$module")
copy=${XDG_CACHE_HOME:-$HOME/.cache}/guildhall/golangci-lint-$version

if [ ! -x "$copy/bin/golangci-lint" ] && command -v micromamba >/dev/null; then
	micromamba create --quiet --yes --prefix "$copy" --override-channels --channel conda-forge "golangci-lint=$version" >&2 || rm -rf "$copy"
fi
if [ -x "$copy/bin/golangci-lint" ]; then
	echo "$copy/bin/golangci-lint"
else
	CGO_ENABLED=0 go tool -modfile="$module" -n golangci-lint
fi
