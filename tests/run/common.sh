# shellcheck shell=bash
# What the tests of the command share.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# world LINE...: writes world.ini.
world() {
    printf '%s\n' "$@" >world.ini
}

# counter_scene FILE: one entity, which parrot counts steps on.
counter_scene() {
    echo '{"entities": {"polly": {"components": {"Counter": {}}}}}' >"$1"
}

# expect_refusal TEXT...: running world.ini gives status 2 and these messages, before any tick.
expect_refusal() {
    run "$TICKWELL" run --ticks 1 --dump -
    expect_status 2
    expect_stderr "$@"
    expect_not_in "$STDERR" "parrot: ready"
    expect_equal "$(<"$STDOUT")" ""
}

# start ARGUMENT...: runs the command in the background, as $pid; `finish` waits for it.
start() {
    last_command="tickwell $*"
    : >"$STDERR"
    "$TICKWELL" "$@" >"$STDOUT" 2>"$STDERR" &
    pid=$!
}

finish() {
    status=0
    wait "$pid" || status=$?
}

logged() {
    grep -qF -- "$1" "$STDERR"
}
