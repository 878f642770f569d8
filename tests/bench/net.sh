#!/usr/bin/env bash
# Usage: net.sh FOLDER
# The workload `net`, on what build.sh has left in FOLDER. The matches are 480 steps of the duel
# between bots, in real time.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
bin=$1/bin
: "${TICKWELL:=$1/library/prefix/bin/tickwell}" "${world:=$1/library/prefix/share/tickwell/duel.ini}"
folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$folder"' EXIT
cd "$folder"

fail() {
    echo "$*" >&2
    exit 1
}

wait_until() {
    local deadline=$((SECONDS + 60))
    until "$@"; do
        ((SECONDS < deadline)) || fail "gave up waiting for: $*"
        sleep 0.02
    done
}

. "$here/../net/peers.sh"

# row WHAT FIGURE BASE TARGET
row() {
    awk -v what="$1" -v figure="$2" -v base="$3" -v target="$4" 'BEGIN {
        verdict = target == "" ? "" : "at most " target (figure / base > target ? ", MISSED" : "")
        printf "| %s | %s | %s | %.2f | %s |\n", what, figure, base, figure / base, verdict
    }'
}

# duel PLAYERS ROUND_TRIP_MS LOSS_PERCENT OPTION...: sets $milliseconds, from the start of the
# joiners to the end of all, and the bytes a second to and from the listener.
duel() {
    local name names began
    mapfile -t names < <(seq $(($1 - 1)))
    listen "players=$1" stop_at=480 duel.bot=yes "${@:4}"
    relay "$bin/relay" "$2" "$3"
    began=${EPOCHREALTIME/./}
    for name in "${names[@]}"; do
        join "$name" duel.bot=yes
    done
    agree 480 host "${names[@]}"
    milliseconds=$(((${EPOCHREALTIME/./} - began) / 1000))
    kill "${pids[relay]}"
    ends 0 relay
    read -r to_listener from_listener < <(tail -n 1 relay.log)
}

printf '\n| net | Figure | Beside | Ratio | Target |\n|---|---|---|---|---|\n'
times=$("$bin/rollback")
row 'rolling back 8 steps of 10,000 entities, beside running them (µs)' "${times#* }" "${times% *}" 1.5
times=$("$bin/rollback" match)
row 'the same with the checksums and the recording of a match (µs)' "${times#* }" "${times% *}" 1.5
if ! "$TICKWELL" check "$world" --headless --set plugin.net.listen=127.0.0.1:0 >check.log 2>&1; then
    echo "No match can be played: $(<check.log)" >&2
    exit 0
fi

duel 2 120 10 --record=rollback.twr
grep -Eq 'rollbacks [1-9]' host.log || fail "there was no rollback to record"
row 'two bots at 120 ms and 10% loss, beside real time (ms)' "$milliseconds" 8000 1.25
row 'sent by the joiner, beside 4 kB (bytes a second)' "$to_listener" 4000 1
row 'sent by the listener, beside 4 kB (bytes a second)' "$from_listener" 4000 1
duel 2 0 0 --record=lockstep.twr max_rollback=0 input_delay=8
row 'a recording with rollback, beside one in lockstep (bytes)' \
    "$(stat -c %s rollback.twr)" "$(stat -c %s lockstep.twr)" 1.5
duel 8 120 10
row 'eight bots at 120 ms and 10% loss, beside real time (ms)' "$milliseconds" 8000 ''
row 'the most sent by one of seven joiners, beside 4 kB (bytes a second)' "$to_listener" 4000 1
row 'the most sent by the listener to one, beside 4 kB (bytes a second)' "$from_listener" 4000 1
