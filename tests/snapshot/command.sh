# --save, --load and the checksum in the summary.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

pond() {
    run "$TICKWELL" run "$TEST_SOURCE_DIR/config/world.ini" --headless \
        --set plugin.pond.fish=150 "$@"
}

checksum() {
    expect_status 0
    expect_match "$STDOUT" 'checksum [0-9a-f]{16}$'
    sed -n 's/.*checksum //p' "$STDOUT"
}

# A world of one moving entity, with these plugins.
small_world() {
    echo '{"entities": {"leaf": {"components": {"Position": {}, "Velocity": {"x": 1}}}}}' >scene.json
    printf '[world]\nscenes = scene.json\n' >world.ini
    printf '[plugin.%s]\n' "$@" >>world.ini
}

test_the_pond_saved_at_300_and_continued_has_the_checksum_of_an_unbroken_run() {
    pond --ticks 600
    unbroken=$(checksum)
    pond --ticks 300 --save half.tws
    [ "$(checksum)" != "$unbroken" ] || fail "the pond stands still"
    pond --ticks 300 --load half.tws --threads 2
    expect_stdout "step 600"
    expect_equal "$(checksum)" "$unbroken"
}

test_a_file_loads_after_plugins_change_order() {
    small_world motion lifetime
    run "$TICKWELL" run --ticks 5 --save world.tws
    saved=$(checksum)
    small_world lifetime motion
    run "$TICKWELL" run --ticks 0 --load world.tws
    expect_equal "$(checksum)" "$saved"
}

test_data_is_dropped_only_if_that_is_allowed() {
    small_world motion
    run "$TICKWELL" run --ticks 5 --save world.tws
    echo '[world]' >bare.ini
    run "$TICKWELL" run bare.ini --ticks 1 --load world.tws
    expect_status 2
    expect_stderr "world.tws" 'component "Velocity"' "--allow-dropping"
    run "$TICKWELL" run bare.ini --ticks 1 --load world.tws --allow-dropping
    expect_status 0
    expect_stderr 'dropped component "Velocity"'
    expect_stdout "step 6" "1 entity"
}

test_a_cut_file_is_bad_input() {
    small_world motion
    run "$TICKWELL" run --ticks 5 --save world.tws
    head -c 100 world.tws >cut.tws
    run "$TICKWELL" run --ticks 1 --load cut.tws --save world.tws
    expect_status 2
    expect_stderr "cut.tws: cannot load the snapshot: it is cut short, at 100 of"
}

test_a_write_that_fails_leaves_the_old_file() {
    mkdir saves
    pond --ticks 1 --save saves/pond.tws
    cp saves/pond.tws old.tws
    (
        trap '' XFSZ
        ulimit -f 4
        pond --ticks 2 --load saves/pond.tws --save saves/pond.tws
        expect_status 1
        expect_stderr "saves/pond.tws"
    )
    cmp saves/pond.tws old.tws
    expect_equal "$(ls -A saves)" pond.tws
}

test_a_snapshot_can_go_through_a_pipe() {
    small_world motion
    "$TICKWELL" run --ticks 5 --save - 2>/dev/null |
        "$TICKWELL" run --ticks 5 --load /dev/stdin >summary
    expect_in summary "step 10"
}

run_tests
