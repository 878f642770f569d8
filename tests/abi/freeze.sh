#!/usr/bin/env bash
# Usage: tests/abi/freeze.sh [BUILD_FOLDER]
# Stores the ABI of the release that the headers name: its symbols in sdk/tickwell.map, and its
# description and headers in tests/abi/MAJOR.MINOR. Never run it again for a published release.
set -euo pipefail
build=$(cd "${1:-build}" && pwd)
cd "$(dirname "$0")/../.."
export LC_ALL=C

release=$(sed -n 's/^#define TW_VERSION_M[A-Z]* //p' sdk/tickwell/core.h | paste -sd .)
earlier=$(sed "/^TICKWELL_$release {/,\$d" sdk/tickwell.map)
parent=$(sed -n 's/^\(TICKWELL_.*\) {/ \1/p' <<<"$earlier" | tail -n 1)
symbols=$(cat sdk/tickwell/*.h | tr '\n' ' ' | grep -oE ' TW_API [a-z][^(;]*\(' |
    grep -oE 'tw_[a-z0-9_]+\($' | tr -d '(' | sort -u |
    comm -23 - <(grep -oE 'tw_[a-z0-9_]+' <<<"$earlier" | sort))
{
    [[ -z $earlier ]] || printf '%s\n\n' "$earlier"
    echo "TICKWELL_$release {"
    # shellcheck disable=SC2086 # a list of words
    [[ -z $symbols ]] || { echo '    global:' && printf '        %s;\n' $symbols; }
    [[ $parent ]] || printf '    local:\n        *;\n'
    echo "}$parent;"
} >sdk/tickwell.map

make -s -C "$build" -j"$(getconf _NPROCESSORS_ONLN)" libtickwell.la
kept=tests/abi/$release
rm -rf "$kept"
mkdir -p "$kept/include"
cp -R sdk/tickwell.h sdk/tickwell "$kept/include"
tests/abi/describe.sh "$build/.libs/libtickwell.so" >"$kept/libtickwell.abi"
echo "Stored $(grep -c '<elf-symbol ' "$kept/libtickwell.abi") symbols in $kept"
