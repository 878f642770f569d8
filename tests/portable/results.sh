#!/usr/bin/env bash
# Usage: results.sh TICKS RECORDING COMMAND...
# Prints what must be the same from every build and processor: the checksums of the example worlds,
# and of two replays. COMMAND starts `tickwell`. RECORDING is made, of the duel, if it is not there.
set -euo pipefail
top=$(cd "$(dirname "$0")/../.." && pwd)
ticks=$1 recording=$2
shift 2

duel=("$top/config/duel.ini" --set plugin.duel.bot=yes)
[[ -f $recording ]] || "$@" run "${duel[@]}" --headless --ticks $((ticks * 10)) --record "$recording" >&2
{
    "$@" run "$top/config/world.ini" --headless --ticks "$ticks"
    "$@" run "${duel[@]}" --headless --ticks $((ticks * 10))
    for world in epidemic schelling wolves flocking; do
        "$@" run "$top/config/$world.ini" --headless --ticks $((ticks / 10))
    done
    "$@" replay "${duel[@]}" "$recording"
    "$@" replay "$top/tests/pinned/churn.ini" "$top/tests/pinned/churn.twr"
} | grep -F checksum
