#!/usr/bin/env bash
# The net plugin without a match, and its settings.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

write_world() {
    printf '[plugin.net]\n[plugin.tag]\n' >world.ini
}

checksum() {
    sed 's/.* //' "$STDOUT" | tail -n 1
}

test_player_0_plays_alone_and_replays() {
    write_world
    run "$TICKWELL" run --fast --set plugin.net.stop_at=40 --record run.twr --dump end.json
    expect_stdout "step 40 "
    expect_match end.json '"player": 0, "heading": -?[0-9]+\.[0-9]{3}'
    local played
    played=$(checksum)
    run "$TICKWELL" replay world.ini run.twr --set plugin.tag.hold=3
    expect_status 0
    expect_equal "$(checksum)" "$played"
    expect_not_in "$STDERR" warning
}

test_a_saved_game_goes_on_without_a_second_join() {
    write_world
    run "$TICKWELL" run --ticks 60
    local whole
    whole=$(checksum)
    "$TICKWELL" run --ticks 25 --save half.tws
    run "$TICKWELL" run --ticks 35 --load half.tws --threads 2
    expect_equal "$(checksum)" "$whole"
    run "$TICKWELL" compare world.ini --ticks 30
    expect_status 0
}

test_either_plugin_reloads_while_playing_alone() {
    write_world
    printf '[plugin.stats]\nfile = steps.csv\n' >>world.ini # which shows that the run has begun
    cp "$TEST_BUILD_DIR"/plugins/.libs/{net,tag,stats}.so .
    TICKWELL_PLUGIN_PATH='' "$TICKWELL" run --watch --dump end.json >log 2>&1 &
    wait_until grep -qsx 2 steps.csv
    local plugin
    for plugin in net tag; do
        touch "$plugin.so"
        wait_until grep -q "reloaded plugin.*\"$plugin\"" log
    done
    kill $!
    wait $!
    expect_equal "$(grep -c '"Runner"' end.json)" 1
    expect_equal "$(grep -v 'falling behind' log | grep -E 'warning|error' || true)" ""
}

test_bad_settings_are_named() {
    write_world
    local address
    for address in 7777 127.0.0.1 :7777 127.0.0.1:0 127.0.0.1:65536 '[::1]:7777' '127.0.0.1 7777'; do
        run "$TICKWELL" check --set "plugin.net.connect=$address"
        expect_status 2
        expect_stderr 'setting "connect"' "as in 127.0.0.1:7777"
    done
    run "$TICKWELL" check --set plugin.net.connect=127.0.0.1:1 --set plugin.net.listen=127.0.0.1:1
    expect_stderr "cannot both listen and connect"
    run "$TICKWELL" check --set plugin.net.players=9
    expect_stderr "must be from 1 to 8"
}

test_without_enet_a_game_plays_alone_and_a_match_is_refused() {
    local key usual
    write_world
    usual=$("$TICKWELL" run --ticks 30)
    compile_plugin plain.so -D_GNU_SOURCE \
        "$TEST_SOURCE_DIR"/plugins/net/{net,no_match,players,settings}.c
    run "$TICKWELL" run --ticks 30 --set plugin.net.path=plain.so
    expect_stdout "$usual"
    for key in listen connect; do
        run "$TICKWELL" run --set plugin.net.path=plain.so --set plugin.net.$key=127.0.0.1:7777
        expect_status 2
        expect_stderr "setting \"$key\"" "built without ENet" "install libenet-dev"
    done
}

run_tests
