#!/usr/bin/env bash
# Matches between real processes. The fixture's world takes 120 steps a second, to be quick.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"
. "$TEST_SOURCE_DIR/tests/net/peers.sh"

RELAY=$TEST_BUILD_DIR/tests/net/relay.test
world=$suite_folder/world.ini
printf '[world]\nfixed_rate = 120\n[plugin.net]\ntimeout = 40\n[plugin.tag]\n' >"$world"

replays() {
    run "$TICKWELL" replay "$world" "$@"
    expect_status 0
}

# with_short_timeout COMMAND...: runs it with $timeout in seconds. On a busy machine a sound peer can
# be silent for a short timeout, so a failure counts only if it happens with a long one too.
with_short_timeout() {
    local result
    set +e
    (
        enter_case
        timeout=1 "$@"
    )
    result=$?
    set -e
    if ((result != 0)); then
        mkdir again
        cd again
        timeout=20 "$@"
    fi
}

test_eight_bots_duel_over_a_bad_network() {
    world=$TEST_SOURCE_DIR/config/duel.ini
    listen players=8 stop_at=120 timeout=40 duel.bot=yes
    relay "$RELAY" 120 10
    for name in {1..7}; do
        join "$name" timeout=40 duel.bot=yes
    done
    agree 120 host {1..7}
}

# A peer that is kept behind the other has nothing to guess, so this may take another match.
both_roll_back() {
    listen stop_at=120 max_rollback=30 --record=host.twr
    relay "$RELAY" 120 10
    join ann tag.hold=3 tag.action.drop=x --threads=2 --record=ann.twr
    agree 120 host ann
    for name in host ann; do
        grep -Eq 'round trip [0-9]{2,} ms, rollbacks [1-9][0-9]* \([0-9]+ steps?\), waits' $name.log ||
            return
    done
}

test_wrong_guesses_are_put_right_and_not_recorded() {
    wait_until both_roll_back
    for name in host ann; do
        replays $name.twr
        expect_stdout "120 steps verified" "$(sed -n 's/.*with checksum //p' host.log)"
        expect_not_in "$STDERR" warning
    done
}

test_lockstep_never_rolls_back() {
    for delay in 0 3; do
        listen stop_at=30 max_rollback=0 input_delay=$delay server=yes
        join ann
        join bob --fast
        agree 30 host ann bob
        for name in host ann bob; do
            expect_in $name.log "rollbacks 0 (0 steps)"
        done
    done
}

# has_confirmed NAME STEP
has_confirmed() {
    awk -v step="$2" '$2 == "confirmed" && $3 >= step { found = 1 } END { exit !found }' "$1.log"
}

test_a_late_joiner_leaves_and_returns() {
    listen players=1 --record=host.twr
    await host 'player 0 joins at step 0'
    relay "$RELAY" 40 5
    join ann
    await host 'player 1 joins at step [1-9]'
    join bob --record=bob.twr
    await host 'player 2 joins'
    kill "${pids[ann]}"
    ends 0 ann
    await host 'player 1 .* leaves at step'
    join ann --record=ann.twr
    joined_twice() { [[ $(grep -c 'player 1 joins' host.log) == 2 ]]; }
    wait_until joined_twice

    local step
    step=$(($(sed -n 's/.*player 1 joins at step //p' host.log | tail -n 1) + 48))
    for name in bob ann host; do
        wait_until has_confirmed $name $step
    done
    kill "${pids[bob]}" "${pids[ann]}"
    ends 0 bob ann
    kill "${pids[host]}"
    ends 0 host
    for name in bob ann host; do
        replays $name.twr --until $step --dump $name.json
        cmp bob.json $name.json
    done
    expect_equal "$(grep -o '"player": [0-9]' bob.json | sort | tr -dc 0-9)" 012
}

outlive_a_peer() {
    listen players=3 stop_at=80 "timeout=$timeout"
    join ann
    join bob tag.die_at=20
    agree 80 host ann
    ends 137 bob
    expect_match host.log 'player [12] .* leaves at step'
}

test_the_match_goes_on_without_a_killed_peer() {
    with_short_timeout outlive_a_peer
}

# lose_the_listener SIGNAL
lose_the_listener() {
    listen players=3
    join ann "timeout=$timeout"
    join bob "timeout=$timeout"
    all_play_or_one_ended() { grep -q 'player 2 joins' host.log || has_ended ann || has_ended bob; }
    wait_until all_play_or_one_ended
    kill "-$1" "${pids[host]}"
    expect_in host.log 'player 2 joins'
    ends 1 ann bob
    expect_in ann.log "lost the listener at step"
    expect_in bob.log "lost the listener at step"
}

test_a_killed_listener_ends_every_peer() {
    with_short_timeout lose_the_listener KILL
}

test_a_listener_that_quits_ends_every_peer() {
    timeout=40 lose_the_listener TERM
}

test_a_planted_desync_is_named_and_recorded() {
    listen players=3
    relay "$RELAY" 40 5
    join ann
    await ann 'admitted as player 1'
    join bob tag.stray_at=25
    ends 1 host ann bob
    for name in host ann bob; do
        expect_match $name.log 'desync at step 25, between the listener and player 2; what differs: Runner$'
    done
    for player in 0 1 2; do
        replays desync-25-player-$player.twr
    done
    run "$TICKWELL" replay "$world" desync-25-player-2.twr --set plugin.tag.stray_at=-1
    expect_stderr "desync at step 25" Runner
}

refused() {
    join ann "${@:2}"
    ends 1 ann
    expect_in ann.log "refused by the listener: $1"
    await host 'turned away'
    expect_in host.log "$1"
}

test_a_refusal_names_the_difference() {
    listen stop_at=10
    refused 'world.seed differs: the listener has "0", the joiner "7"' --set=world.seed=7
    refused 'plugin.tag.pace differs: the listener has "1", the joiner "2.5"' tag.pace=2.5
    refused 'only the joiner has plugin lifetime' lifetime.enabled=yes
    refused 'system tag.sweep differs' --set=system.tag.sweep.every=2
    refused 'plugin.net.stop_at differs' stop_at=11
    sed 's/uint32_t flavour/uint64_t flavour/' "$TEST_SOURCE_DIR/tests/net/fixtures/tag.c" >tag.c
    compile_plugin tag.so tag.c
    refused 'component Crumb differs' tag.path=tag.so
    join ann tag.pace=1.0
    agree 10 host ann
}

# outlive_a_rogue MISDEED REASON
outlive_a_rogue() {
    listen stop_at=40 "timeout=${timeout-40}"
    ROGUE=$1 join eve "path=$TEST_BUILD_DIR/plugins/.libs/net_rogue.so"
    ends 1 eve
    expect_in eve.log "dropped by the listener"
    expect_match host.log "player 1 .* leaves at step .*$2"
    agree 40 host
}

test_a_peer_that_garbles_is_dropped() { outlive_a_rogue garble malformed; }
test_a_peer_that_pads_is_dropped() { outlive_a_rogue pad malformed; }
test_a_peer_that_rushes_is_dropped() { outlive_a_rogue rush malformed; }
test_a_peer_that_impersonates_is_dropped() { outlive_a_rogue impersonate malformed; }
test_a_peer_that_floods_is_dropped() { outlive_a_rogue flood 'too many packets'; }
test_a_peer_that_stalls_is_dropped() {
    with_short_timeout outlive_a_rogue stall 'kept the others waiting'
}

test_a_lost_goodbye_does_not_hold_the_listener() {
    listen stop_at=20 timeout=3600
    ROGUE=vanish join ann "path=$TEST_BUILD_DIR/plugins/.libs/net_rogue.so"
    agree 20 host ann
    expect_not_in host.log "turned away" leaves
}

test_a_comparison_that_takes_no_step_does_not_pass() {
    run "$TICKWELL" compare "$world" --ticks 5 --set plugin.net.listen=127.0.0.1:0
    expect_status 1
    expect_stderr "no step was compared" "without plugin.net.listen"
    expect_not_in "$STDOUT" "no difference"
}

test_a_missing_desync_folder_is_named_at_the_start() {
    listen desync_folder=absent
    expect_match host.log 'a desync would leave no recording, as .*absent cannot be written'
}

test_a_saved_match_goes_on() {
    listen stop_at=20 --save=half.tws
    join ann
    agree 20 host ann
    listen stop_at=40 --load=half.tws --dump=end.json
    join ann
    agree 40 host ann
    expect_equal "$(grep -c '"Runner"' end.json)" 2
}

test_a_taken_port_and_a_silent_listener_are_named() {
    listen
    start second "net.listen=127.0.0.1:$port"
    ends 1 second
    expect_in second.log "cannot listen on 127.0.0.1:$port: Address already in use"
    relay "$RELAY" 0 100
    join ann timeout=0.2
    ends 1 ann
    expect_in ann.log "no answer from 127.0.0.1:$port within 0.2 s"
}

test_the_inspector_shows_the_figures_and_cannot_interfere() {
    require curl jq
    require_plugin inspector
    listen inspector.enabled=yes
    await host 'open http'
    url=$(sed -n 's/.*open //p' host.log)
    join ann input_delay=0
    has_figures() {
        curl -s --noproxy '*' "${url}api/status" |
            jq -e '.match | .round_trip > 0 and .confirmed > 20 and has("rollbacks") and has("waits")'
    }
    wait_until has_figures
    run curl -s --noproxy '*' -H 'Content-Type: application/json' -d '{}' "${url}api/back"
    expect_stdout "cannot change the past while a match is being played"
}

run_tests_at_once 4
