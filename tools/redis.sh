#!/bin/sh
# Makes sure that redis-server is where internal/platform/rds/redistest finds it.
# Silent if it is; otherwise obtains it without sudo or a service.
# shellcheck disable=SC2329 # the from_* functions are called through obtain
set -eu

product=Redis
# shellcheck source=tools/obtain.sh
. "$(dirname "$0")/obtain.sh"
cache=$user_cache/guildhall/redis

usable() { "$1/redis-server" --version >/dev/null 2>&1; }

installed() {
	have redis-server && return
	for dir in "$cache"/*/bin; do
		usable "$dir" && return
	done
	return 1
}

# Debian's redis-server is a link to a program in redis-tools.
from_apt() { update_apt && unpack redis-server redis-tools && write_wrappers "$work/tree/usr/bin/redis-server"; }

from_conda() { conda_install "$1" redis-server; }

installed && exit 0
say "redis-server was not found"
obtain_anyhow && exit 0
say "could not obtain it. Install Redis 7 or newer with your package manager, so that redis-server is on the PATH."
exit 1
