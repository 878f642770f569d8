#!/usr/bin/env bash
# --record, `tickwell replay` and `tickwell compare`.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

OLD=$TEST_SOURCE_DIR/tests/replay/version1.twr

# world FILE [SETTING...]: one walker, with these settings for its plugin.
world() {
    echo '{"entities": {"ann": {"components": {"Place": {}, "Push": {}}}}}' >scene.json
    printf '%s\n' '[world]' 'scenes = scene.json' '[plugin.walker]' "${@:2}" >"$1"
}

# exits STATUS ARGUMENT...
exits() {
    run "$TICKWELL" "${@:2}"
    expect_status "$1"
}

checksum() {
    grep -o 'checksum .*' "$STDOUT"
}

test_a_replay_repeats_inputs_and_an_edit_between_ticks() {
    world a.ini 'plant = edit'
    exits 0 run a.ini --ticks 7 --dump run.json
    expect_in run.json '"x": 505'
    exits 0 run a.ini --ticks 20 --record a.twr
    local end
    end=$(checksum)
    exits 0 replay a.ini a.twr
    expect_stdout "20 steps verified" "$end"
    exits 0 replay a.ini a.twr --from 9
    expect_stdout "14 steps verified" "$end"
    exits 0 replay a.ini a.twr --until 7 --dump replay.json
    cmp run.json replay.json
    exits 2 replay a.ini a.twr --until 21
    expect_stderr "from step 0 to 20"
}

test_a_noted_change_adds_a_snapshot_though_nothing_differs() {
    local plant
    for plant in nothing:20 note:14; do
        world a.ini "plant = ${plant%:*}"
        exits 0 run a.ini --ticks 20 --record a.twr
        exits 0 replay a.ini a.twr --from 9
        expect_stdout "${plant#*:} steps verified"
    done
}

test_a_replay_can_be_traced_and_searched_for_races() {
    world a.ini 'plant = stride'
    exits 0 run a.ini --ticks 9 --record a.twr
    exits 0 replay a.ini a.twr --trace Place.y --detect-races --leaks
    expect_stdout "9 steps verified"
    expect_stderr 'trace: tick 5: entity 1:1 "ann" Place.y 0 -> 1 by system "walker.stray"'
    expect_not_in "$STDERR" "race in" "leak:"
}

test_a_trace_has_the_first_step_after_a_snapshot() {
    world a.ini 'plant = stride' 'at = 0'
    exits 0 run a.ini --ticks 2 --record a.twr
    exits 0 replay a.ini a.twr --trace Place.y
    expect_stderr 'tick 0: entity 1:1 "ann" Place.y 0 -> 1'
    exits 2 replay a.ini a.twr --trace Plaice
    expect_equal "$(grep -c 'cannot trace' "$STDERR")" 1
}

test_a_long_recording_has_snapshots_to_start_from() {
    world a.ini
    exits 0 run a.ini --ticks 1810 --record a.twr
    exits 0 replay a.ini a.twr --from 1805
    expect_stdout ": 10 steps verified"
}

test_a_desync_names_the_step_the_component_and_the_setting() {
    world a.ini 'plant = stride'
    exits 0 run a.ini --ticks 20 --record a.twr --set plugin.walker.at=7 --set world.seed=9
    exits 0 replay a.ini a.twr
    expect_not_in "$STDERR" "recorded with"
    exits 1 replay a.ini a.twr --set plugin.walker.at=8
    expect_stderr "desync at step 7 (tick 7); what differs: Place;" \
        "recorded with plugin.walker.at=7, but here it is 8"
}

test_a_recording_cannot_switch_a_plugin_on() {
    world a.ini
    exits 0 run a.ini --ticks 2 --record a.twr --set $'plugin.lifetime.enabled\xc2\xa0=yes'
    run "$TICKWELL" replay a.ini a.twr
    expect_stderr "recorded with plugin.lifetime.enabled=yes, but here it is not set"
}

# replays_without_the_renderer OPTION...: records with these, then replays with and without one.
replays_without_the_renderer() {
    world plain.ini 'plant = stride'
    sed 's/^\[world\]$/&\nrenderer = lens/' plain.ini >drawn.ini
    exits 0 run drawn.ini --ticks 9 --record a.twr --set plugin.walker.at=7 "$@"
    cp "$STDERR" run.log
    for file in plain.ini drawn.ini; do
        exits 0 replay "$file" a.twr
        expect_stdout "9 steps verified"
        expect_stderr "using the recorded --set plugin.walker.at=7"
        expect_not_in "$STDERR" zoom "recorded with"
    done
}

test_a_recording_leaves_out_the_keys_of_the_renderer() {
    for plugin in plugin.lens Plugin.LENS; do
        replays_without_the_renderer --set "$plugin.zoom=3"
        expect_in run.log "zoom is 3"
    done
}

test_a_headless_recording_leaves_out_the_keys_of_the_renderer() {
    replays_without_the_renderer --headless --set plugin.lens.zoom=3
    expect_not_in run.log "zoom is"
}

test_a_crash_or_a_kill_keeps_every_whole_step() {
    for plant in kill crash; do
        world a.ini "plant = $plant"
        run "$TICKWELL" run a.ini --ticks 20 --record a.twr
        [[ $plant == kill ]] || expect_stderr "a.twr has the recording"
        exits 0 replay a.ini a.twr
        expect_stdout ": 5 steps verified"
        expect_stderr "cut short"
    done
}

test_a_version_1_recording_replays() {
    world a.ini 'plant = edit'
    exits 0 replay a.ini "$OLD"
    expect_stdout ": 8 steps verified"
}

test_a_cut_recording_is_refused_or_replays_its_whole_steps() {
    local size steps most=-1
    world a.ini 'plant = edit'
    for ((size = 0; size < $(wc -c <"$OLD"); size += 89)); do
        head -c "$size" "$OLD" >cut.twr
        run "$TICKWELL" replay a.ini cut.twr
        if ((most < 0 && status == 2)); then
            expect_match "$STDERR" 'cut short|empty'
            continue
        fi
        expect_status 0
        steps=$(sed -n 's/.*: \([0-9]*\) steps\? verified/\1/p' "$STDOUT")
        ((steps >= most)) || fail "$size bytes have fewer steps than less did"
        most=$steps
    done
    ((most >= 7)) || fail "only $most steps replayed"
}

test_a_damaged_or_newer_recording_is_refused() {
    world a.ini 'plant = edit'
    for change in '0 not a Tickwell recording' '8 newer Tickwell' '14 damaged' '400 damaged'; do
        cat "$OLD" >bad.twr
        printf '\356' | dd of=bad.twr bs=1 seek="${change%% *}" conv=notrunc status=none
        exits 2 replay a.ini bad.twr
        expect_stderr "${change#* }"
    done
}

test_a_full_disk_fails_the_run() {
    world a.ini
    exits 1 run a.ini --ticks 5 --record /dev/full
    expect_stderr "No space left"
    run bash -c 'ulimit -f 4; exec "$0" run a.ini --ticks 900 --record a.twr' "$TICKWELL"
    expect_status 1
    expect_stderr "the recording ends here"
    exits 0 replay a.ini a.twr
}

test_one_file_finds_rand_and_a_static_variable() {
    for plant in rand static; do
        world a.ini "plant = $plant"
        exits 0 compare a.ini --ticks 5
        exits 1 compare a.ini --ticks 6
        expect_stdout "tick 5, in system walker.stray" '"ann", component Place, field y'
    done
}

test_two_builds_are_told_apart_by_one_field() {
    world a.ini 'plant = stride'
    world b.ini 'plant = stride' "path = $TEST_BUILD_DIR/plugins/.libs/walker_long.so"
    exits 1 compare a.ini b.ini --ticks 20
    expect_stdout "tick 5, in system walker.stray" 'Place, field y' "a.ini: 1" "b.ini: 2"
}

test_two_worlds_share_no_static_variable() {
    world a.ini 'plant = static'
    exits 0 compare a.ini a.ini --ticks 20
    expect_stdout "no difference in 20 ticks"
}

test_names_and_paths_are_printed_without_control_characters() {
    local odd=$'\e[1m\xc2\x9b' shown='\x1b[1m\x9b'
    world a.ini
    world "$odd.ini" 'plant = stride'
    echo '{"entities": {"ann": {"components": {"Push": {}}},
        "a\u001b\u009b": {"components": {"Place": {}}}}}' >scene.json
    exits 1 compare a.ini "$odd.ini" --ticks 20
    expect_stdout '"a\x1b\x9b", component Place' "$shown.ini: 1"
    exits 0 run a.ini --ticks 1 --record "$odd.twr"
    exits 0 replay a.ini "$odd.twr"
    expect_stdout "$shown.twr: 1 step verified"
}

test_a_queued_change_is_blamed_on_its_system() {
    world a.ini
    world b.ini 'plant = destroy'
    exits 1 compare a.ini b.ini --ticks 20
    expect_stdout "tick 5, in system walker.stray" "a.ini: present" "b.ini: absent"
}

test_a_change_that_repeats_the_last_is_blamed_on_its_system_too() {
    world a.ini 'plant = spare'
    world b.ini 'plant = strip'
    exits 1 compare a.ini b.ini --ticks 20
    expect_stdout "tick 5, in system walker.stray" "component Place" "b.ini: absent"
}

run_tests
