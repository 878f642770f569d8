#!/usr/bin/env bash
# Usage: build/test-env tests/abi/harbour/remake.sh
# Makes the stored files of release 1.1 with this build. Never run it once 1.1 is published.
set -euo pipefail
cd "$(dirname "$0")"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A save holds the names of source files, so these are given without their folder.
for plugin in harbour convoy; do
    # shellcheck disable=SC2046,SC2086 # lists of words
    $CC -shared -fPIC $plugin.c -o "$scratch/$plugin.so" $(pkg-config --cflags --libs tickwell)
done
export TICKWELL_PLUGIN_PATH=$scratch:$TICKWELL_PLUGIN_PATH
"$TICKWELL" run --ticks 20 --save step-20.tws --dump step-20.json
"$TICKWELL" run --ticks 40 --record steps-0-40.twr
. ../../shard/launcher.sh
mpirun -n 2 "$TICKWELL" run convoy.ini --ticks 2 --save convoy-2.tws
