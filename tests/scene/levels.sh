# shellcheck shell=bash
# Scenes that come and go at run time, with their hierarchies, through snapshots and replays.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

write_worlds() {
    cat >level.json <<'END'
{"prefabs": {"part": {"components": {"LocalPosition": {"y": 2}}}},
 "entities": {"ship": {"components": {"Position": {}, "Velocity": {"x": 1}}},
              "mast": {"prefab": "part", "parent": "ship"}}}
END
    printf '%s\n' '[world]' 'bus = harbour' '[plugin.levels]' 'voice = 1' '[plugin.motion]' \
        '[plugin.transform]' >a.ini
    printf '%s\n' '[world]' 'bus = harbour' '[plugin.transform]' '[plugin.motion]' \
        '[plugin.levels]' 'voice = 100' >b.ini
}

test_a_snapshot_taken_between_a_load_and_its_unload_goes_on_as_an_unbroken_run() {
    write_worlds
    "$TICKWELL" run a.ini --ticks 29 --dump whole.json
    "$TICKWELL" run a.ini --ticks 12 --save half.tws
    "$TICKWELL" run a.ini --ticks 17 --load half.tws --dump resumed.json
    expect_in whole.json '"parent": "mast"'
    cmp whole.json resumed.json
}

test_each_of_two_worlds_on_a_bus_replays_alone() {
    write_worlds
    "$TICKWELL" run a.ini --ticks 29 --dump lonely.json
    "$TICKWELL" run a.ini b.ini --ticks 29 --record a.twr --record b.twr --dump a.json --dump b.json
    ! cmp -s lonely.json a.json || fail "the other world made no difference"
    for world in a b; do
        run "$TICKWELL" replay $world.ini $world.twr --dump again.json
        expect_status 0
        cmp $world.json again.json
    done
}

test_a_level_that_was_edited_since_the_recording_is_a_desync() {
    write_worlds
    "$TICKWELL" run a.ini --ticks 9 --record a.twr
    sed -i 's/"y": 2/"y": 3/' level.json
    run "$TICKWELL" replay a.ini a.twr
    expect_status 1
    expect_stderr LocalPosition
}

run_tests
