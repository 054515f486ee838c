#!/bin/sh
# Makes sure that PostgreSQL's programs are where internal/platform/localpg finds
# them. Silent if they are; otherwise obtains them without sudo or a service.
# shellcheck disable=SC2329 # the from_* functions are called through obtain
set -eu
umask 022 # root's copy is run by another user

min_major=15 # as in localpg/programs.go
locations=$(dirname "$0")/../internal/platform/localpg/locations.txt
product=PostgreSQL
# shellcheck source=tools/obtain.sh
. "$(dirname "$0")/obtain.sh"
if is_root; then cache=/var/cache/guildhall/postgres; else cache=$user_cache/guildhall/postgres; fi

# Root runs PostgreSQL as another user, who must be able to reach the folder.
reachable() (
	is_root || exit 0
	dir=$1
	while [ -n "$dir" ]; do
		[ -n "$(find "$dir" -prune \( -perm -001 -o -user "$(database_user)" \))" ] || exit 1
		dir=${dir%/*}
	done
)

database_user() { id -un postgres 2>/dev/null || echo nobody; }

usable() (
	[ -x "$1/postgres" ] || exit 1
	postgres=$(readlink -f "$1/postgres" 2>/dev/null) || postgres=$(cd "$1" && pwd -P)/postgres
	[ -x "${postgres%/*}/initdb" ] && reachable "${postgres%/*}" || exit 1
	major=$("$postgres" --version 2>/dev/null | sed -n 's/^postgres (PostgreSQL) \([0-9]*\).*/\1/p')
	[ "${major:-0}" -ge "$min_major" ]
)

installed() (
	if [ -n "${GUILDHALL_POSTGRES_BIN:-}" ] && usable "$GUILDHALL_POSTGRES_BIN"; then exit 0; fi
	IFS=:
	for dir in $PATH; do
		case $dir in /*) usable "$dir" && exit 0 ;; esac
	done
	IFS= # patterns are expanded, but not split at spaces
	while read -r line; do
		case $line in
		'' | '#'*) continue ;;
		\$HOME/*) base=${HOME:-} ;;
		\$CACHE/*) base=$user_cache ;;
		*) base= ;;
		esac
		for dir in "$base"/${line#*/}; do
			usable "$dir" && exit 0
		done
	done <"$locations"
	exit 1
)

from_apt() {
	update_apt || return
	major=$(private_apt apt-cache depends postgresql 2>/dev/null | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p' | head -n 1)
	if [ "${major:-0}" -lt "$min_major" ]; then
		say "apt is offline or offers no PostgreSQL $min_major or newer"
		return 1
	fi
	unpack "postgresql-$major" "postgresql-client-$major" libpq5 || return
	# Without this module PostgreSQL does without JIT instead of failing on LLVM.
	rm -f "$work/tree/usr/lib/postgresql/$major/lib/llvmjit.so"
	[ -d /usr/share/zoneinfo ] || say "named time zones will not work until the tzdata package is installed"
	write_wrappers "$work/tree/usr/lib/postgresql/$major/bin"/*
}

from_conda() { conda_install "$1" "postgresql>=$min_major"; }

installed && exit 0
say "PostgreSQL $min_major or newer was not found"
obtain_anyhow && exit 0
if [ "$(uname -s)" = Darwin ] && have brew; then
	say "installing PostgreSQL with Homebrew; no service is started"
	if brew install postgresql@17 && installed; then exit 0; fi
fi

say "could not obtain it. Install PostgreSQL $min_major or newer with your package manager,"
say "or set GUILDHALL_POSTGRES_BIN to the folder that holds postgres and initdb."
exit 1
