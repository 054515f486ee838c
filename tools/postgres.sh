#!/bin/sh
# Makes sure that PostgreSQL's programs are where internal/platform/localpg finds
# them. Silent if they are; otherwise obtains them without sudo or a service.
# shellcheck disable=SC2329 # the from_* functions are called through obtain
set -eu
umask 022 # root's copy is run by another user

min_major=15 # as in localpg/programs.go
locations=$(dirname "$0")/../internal/platform/localpg/locations.txt
user_cache=${XDG_CACHE_HOME:-${HOME:-}/.cache}
work= # the unfinished download, if any

say() { printf 'postgres.sh: %s\n' "$*" >&2; }
have() { command -v "$1" >/dev/null 2>&1; }
is_root() { [ "$(id -u)" -eq 0 ]; }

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

# Keeps a tool's chatter out of sight unless the tool fails.
quietly() {
	"$@" >"$work/scratch/output" 2>&1 && return
	tail -n 15 "$work/scratch/output" >&2
	return 1
}

# Runs an apt program on private lists and caches, without the system's hooks.
private_apt() {
	program=$1
	shift
	LC_ALL=C "$program" -c "$work/scratch/apt.conf" "$@"
}

# The server, its clients and the libraries that this system lacks. Left out are
# the C library, which must match the system's loader, and the large libraries
# that only JIT compilation and Debian's Perl tools need.
apt_packages() {
	printf '%s\n' "postgresql-$1" "postgresql-client-$1" libpq5
	private_apt apt-get --simulate --no-install-recommends install "postgresql-$1" |
		awk '$1 == "Inst" && $2 ~ /^(lib|zlib)/ && $2 !~ /^lib(c6|c-|llvm|z3|pq5)|perl/ { print $2 }'
}

write_wrappers() {
	mkdir "$work/programs" || return
	libraries=$(cd "$work" && for dir in tree/usr/lib/*-linux-* tree/lib/*-linux-*; do
		# shellcheck disable=SC2016 # expanded by the wrapper
		if [ -d "$dir" ]; then printf '$home/%s:' "$dir"; fi
	done)
	for program in "$work/tree/usr/lib/postgresql/$1/bin"/*; do
		cat >"$work/programs/${program##*/}" <<-EOF || return
			#!/bin/sh
			home=\${0%/*}/..
			export LD_LIBRARY_PATH="${libraries%:}\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH}"
			exec "\$home/${program#"$work"/}" "\$@"
		EOF
	done
	chmod +x "$work/programs"/*
}

from_apt() {
	say "downloading the system's PostgreSQL packages, without installing them"
	mkdir -p "$work/scratch/lists/partial" "$work/scratch/cache/archives/partial" "$work/scratch/debs" || return
	cat >"$work/scratch/apt.conf" <<-EOF || return
		Dir::State::Lists "$work/scratch/lists";
		Dir::Cache "$work/scratch/cache";
		Debug::NoLocking "true";
		Acquire::Languages "none";
		#clear APT::Update::Pre-Invoke;
		#clear APT::Update::Post-Invoke;
		#clear APT::Update::Post-Invoke-Success;
	EOF
	# An unrelated source that fails need not stop the download.
	quietly private_apt apt-get update || true
	major=$(private_apt apt-cache depends postgresql 2>/dev/null | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p' | head -n 1)
	if [ "${major:-0}" -lt "$min_major" ]; then
		say "apt is offline or offers no PostgreSQL $min_major or newer"
		return 1
	fi
	# shellcheck disable=SC2046 # one word for each package
	(cd "$work/scratch/debs" && quietly private_apt apt-get download $(apt_packages "$major")) || return
	for deb in "$work/scratch/debs"/*.deb; do
		dpkg -x "$deb" "$work/tree" || return
	done
	# Without this module PostgreSQL does without JIT instead of failing on LLVM.
	rm -f "$work/tree/usr/lib/postgresql/$major/lib/llvmjit.so"
	[ -d /usr/share/zoneinfo ] || say "named time zones will not work until the tzdata package is installed"
	write_wrappers "$major"
}

from_conda() {
	say "downloading PostgreSQL from conda-forge with $1"
	quietly env CONDA_PKGS_DIRS="$work/scratch/packages" "$1" create --yes --prefix "$work/env" \
		--override-channels --channel conda-forge "postgresql>=$min_major" &&
		ln -s env/bin "$work/programs"
}

# Runs a from_* function in a folder of its own. The search sees only the link
# "bin", made last, so an interrupted or concurrent run does no harm.
obtain() {
	if is_root; then cache=/var/cache/guildhall/postgres; else cache=$user_cache/guildhall/postgres; fi
	if ! mkdir -p "$cache" || ! work=$(mktemp -d "$cache/copy.XXXXXX"); then
		say "cannot write to $cache"
		return 1
	fi
	if chmod 755 "$work" && mkdir "$work/scratch" && "$@" && usable "$work/programs" && ln -s programs "$work/bin"; then
		rm -rf "$work/scratch"
		say "PostgreSQL is ready in $work/bin"
		work=
		return 0
	fi
	say "that gave no usable PostgreSQL"
	discard_work
	return 1
}

discard_work() {
	if [ -n "$work" ]; then rm -rf "$work"; fi
	work=
}

installed && exit 0

trap discard_work EXIT
trap 'exit 1' HUP INT TERM
say "PostgreSQL $min_major or newer was not found"

if have apt-get && have dpkg && obtain from_apt; then exit 0; fi
for conda in micromamba mamba conda; do
	if have "$conda" && obtain from_conda "$conda"; then exit 0; fi
done
if [ "$(uname -s)" = Darwin ] && have brew; then
	say "installing PostgreSQL with Homebrew; no service is started"
	if brew install postgresql@17 && installed; then exit 0; fi
fi

say "could not obtain it. Install PostgreSQL $min_major or newer with your package manager,"
say "or set GUILDHALL_POSTGRES_BIN to the folder that holds postgres and initdb."
exit 1
