#!/bin/sh
# Usage: tests/abi/describe.sh LIBRARY
# Prints the exported functions and the SDK types that they reach, in libabigail's form.
set -eu

if ! readelf -S "$1" | grep -q '\.debug_info'; then
    echo "$1 was built without -g" >&2
    exit 1
fi
abidw --headers-dir "$(dirname "$0")/../../sdk" --drop-private-types --exported-interfaces-only \
    --drop-undefined-syms --no-corpus-path --no-comp-dir-path --no-show-locs --short-locs \
    --no-elf-needed --no-architecture --no-parameter-names --type-id-style hash "$1"
