#!/usr/bin/env bash
# Usage: pond.sh PREFIX
# Reports ticks a second for the headless pond that is installed under PREFIX. The ticks that are
# timed start from a snapshot of a pond that has settled, and a run of one tick is subtracted.
set -euo pipefail
export LC_ALL=C

prefix=$1
: "${POND_FISH:=10000 100000}" "${POND_THREADS:=1 2}" "${POND_SETTLE:=1200}"
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

pond() {
    "$prefix/bin/tickwell" run "$prefix/share/tickwell/world.ini" --headless \
        --set "plugin.pond.fish=$fish" "$@" >"$folder/log" 2>&1 || {
        cat "$folder/log" >&2
        exit 1
    }
}

# The least of three runs.
microseconds() {
    local started
    for _ in 1 2 3; do
        started=${EPOCHREALTIME/./}
        pond --load "$folder/settled" "$@"
        echo $((${EPOCHREALTIME/./} - started))
    done | sort -n | sed -n 1p
}

printf '\n%-10s %8s %12s %14s\n' pond threads 'ticks/s' 'fish at end'
for fish in $POND_FISH; do
    ticks=$((30000000 / fish + 1))
    pond --ticks "$POND_SETTLE" --threads 2 --save "$folder/settled"
    for threads in $POND_THREADS; do
        idle=$(microseconds --ticks 1 --threads "$threads")
        busy=$(microseconds --ticks $((ticks + 1)) --threads "$threads")
        printf '%-10s %8s %12s %14s\n' "$fish" "$threads" $((ticks * 1000000 / (busy - idle))) \
            "$(sed -En 's/.* ([0-9]+) fish,.*/\1/p' "$folder/log")"
    done
done
