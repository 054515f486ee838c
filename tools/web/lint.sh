#!/bin/sh
# Checks the types of the console's script and of the tests' STOMP client, and lints them and the stylesheet.
set -eu
cd "$(dirname "$0")/../.."

tools/web/install.sh
PATH=$PWD/tools/web/node_modules/.bin:$PATH
tsc --project tools/web
tsc --project tools/web/tsconfig.node.json
biome lint --config-path=tools/web/biome.json --error-on-warnings internal/http/console/assets/*.js internal/http/console/assets/*.css
(cd tools/web && biome lint --error-on-warnings ./*.mjs)
