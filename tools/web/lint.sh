#!/bin/sh
# Checks the types of the console's script, and lints it and the stylesheet.
set -eu
cd "$(dirname "$0")/../.."

if ! command -v npm >/dev/null 2>&1 && ! tools/debian.sh nodejs npm; then
	echo "lint.sh: checking the console's script needs Node.js and npm" >&2
	exit 1
fi
# The copy of the lock file says what is installed.
if ! cmp -s tools/web/package-lock.json tools/web/node_modules/.installed; then
	(cd tools/web && npm ci --include=dev --loglevel=error && cp package-lock.json node_modules/.installed)
fi

PATH=$PWD/tools/web/node_modules/.bin:$PATH
tsc --project tools/web
biome lint --config-path=tools/web/biome.json --error-on-warnings internal/http/console/assets/*.js internal/http/console/assets/*.css
