# shellcheck shell=bash
# Starting the peers of a match on 127.0.0.1. Each runs $world, and writes NAME.log.

declare -A pids

# start NAME OPTION...: an option without a dash is a key of net's, or with a dot of any plugin's.
start() {
    local name=$1 option options=()
    shift
    for option; do
        case $option in
        -*) options+=("$option") ;;
        *.*=*) options+=(--set "plugin.$option") ;;
        *) options+=(--set "plugin.net.$option") ;;
        esac
    done
    : >"$name.log"
    "$TICKWELL" run "$world" --headless "${options[@]}" >>"$name.log" 2>&1 &
    pids[$name]=$!
}

# await NAME TEXT
await() {
    wait_until grep -q -- "$2" "$1.log"
}

# listen OPTION...: starts the peer "host", and sets $port.
listen() {
    start host net.listen=127.0.0.1:0 "$@"
    await host 'listening on'
    port=$(sed -En 's/.*listening on 127.0.0.1:([0-9]+).*/\1/p' host.log)
}

# join NAME OPTION...
join() {
    start "$1" "net.connect=127.0.0.1:$port" "${@:2}"
}

# relay PROGRAM ROUND_TRIP_MS LOSS_PERCENT: those who join from now on go through it.
relay() {
    : >relay.log
    "$1" "$port" "$2" "$3" >>relay.log &
    pids[relay]=$!
    await relay .
    port=$(<relay.log)
}

has_ended() {
    ! kill -0 "${pids[$1]}" 2>/dev/null
}

# ends STATUS NAME...
ends() {
    local name actual
    for name in "${@:2}"; do
        wait_until has_ended "$name"
        actual=0
        wait "${pids[$name]}" || actual=$?
        [[ $actual == "$1" ]] || fail "$name ended with status $actual: $(tail -n 20 ./*.log)"
    done
}

# agree STEP NAME...: all succeed at that step, with one checksum.
agree() {
    local name sums=()
    ends 0 "${@:2}"
    for name in "${@:2}"; do
        sums+=("$(grep -E "step $1 \(.*checksum" "$name.log" | sed 's/.* //')")
        [[ ${sums[-1]} && ${sums[-1]} == "${sums[0]}" ]] || fail "$name disagrees: $(tail ./*.log)"
    done
}
