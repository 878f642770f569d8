#!/bin/sh
# Usage: run.sh NAME
# Builds the example NAME.c in a temporary folder and runs it. A plugin runs for three steps of a
# second each, in the world NAME.ini or, if there is none, alone.
set -eu
examples=$(cd "$(dirname "$0")" && pwd)
name=${1:?name an example, such as: run.sh move}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cp "$examples/$name".* "$folder"
cd "$folder"

# shellcheck disable=SC2046,SC2086 # lists of words
build() {
    ${CC:-cc} -std=c11 ${CFLAGS-} ${LDFLAGS-} "$name.c" "$@" $(pkg-config --cflags --libs tickwell)
}

if grep -q '^int main' "$name.c"; then
    build -o program
    ./program
else
    build -shared -fPIC -o "$name.so"
    [ -f "$name.ini" ] || echo "[plugin.$name]" >"$name.ini"
    "$(pkg-config --variable=command tickwell)" run "$name.ini" --ticks 3 \
        --set world.fixed_rate=1 --set "plugin.$name.path=./$name.so" >/dev/null
fi
