# The command's development aids, on a plugin with planted faults and on the bundled worlds.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

# planted FAULT ARGUMENT...
planted() {
    printf '[plugin.planted]\nfault = %s\n' "$1" >>world.ini
    shift
    run "$TICKWELL" run "$@"
    rm world.ini
}

# The run succeeded with one warning, which has all the texts.
expect_one_warning() {
    expect_status 0
    expect_equal "$(grep -c warning "$STDERR")" 1
    expect_stderr "$@"
}

test_a_clean_plugin_raises_nothing() {
    for ticks in 1 3 130; do
        planted none --ticks $ticks --detect-races --leaks --threads 2
        expect_status 0
        expect_equal "$(cat "$STDERR")" ""
    done
}

test_a_parallel_write_and_one_by_handle_race() {
    planted field --ticks 5 --detect-races --threads 2
    expect_one_warning 'systems "planted.move" and "planted.meddle" both change Spot.x of' '"gunner"'
}

test_races_are_not_looked_for_unless_asked() {
    planted field --ticks 5 --leaks
    expect_status 0
    expect_not_in "$STDERR" race
}

test_the_file_switches_race_detection_on() {
    printf '[world]\ndetect_races = yes\n' >world.ini
    planted event --ticks 5
    expect_one_warning '"planted.fire" and "planted.meddle" both send planted.hit to'
}

test_a_rule_in_the_file_settles_a_race_but_the_listed_order_does_not() {
    planted field --ticks 5 --detect-races --set system.planted.meddle.after=planted.move
    expect_status 0
    expect_not_in "$STDERR" race
    planted field --ticks 5 --detect-races --set systems.order=planted.move,planted.meddle
    expect_one_warning race
}

test_a_write_through_a_read_only_term_is_named() {
    planted read_only --ticks 5 --detect-races
    expect_one_warning 'system "planted.meddle" writes Spot.y' read-only
}

test_lingering_tombstones_are_named() {
    planted tombstones --ticks 100 --leaks
    expect_status 0
    expect_stderr 'tombstones kept by cleanup component Socket' 'by system "planted.fade"'
}

test_a_held_dead_handle_is_named() {
    planted dead_handle --ticks 10 --leaks
    expect_one_warning '1 dead handle in Aim.at' 'destroyed in tick 1 by system "planted.fade"'
}

test_dropped_commands_are_named_with_any_aid() {
    planted dropped --ticks 10 --trace Aim
    expect_one_warning '8 commands on dead handles dropped, queued by "planted.fire"'
}

test_with_the_journal_an_error_names_the_destroyer() {
    planted dropped --ticks 10 --set world.strict=yes --journal
    expect_status 1
    expect_stderr 'is dead' 'it was destroyed in tick 1 by system "planted.fade"'
}

test_traces_go_to_stderr_and_can_be_combined() {
    planted none --ticks 2 --trace Spark --trace Spot.y
    expect_status 0
    expect_stderr 'spawned with Spark by system "planted.fire"' \
        'destroyed with Spark by system "planted.fade"' \
        '"gunner" Spot.y 1 -> 2 by system "planted.meddle"'
    expect_not_in "$STDERR" 'Spot.x' 'Socket'
    expect_not_in "$STDOUT" Spark
}

test_a_trace_sees_the_scenes_and_their_tags() {
    echo '{"entities": {"reed": {"tags": ["Tall"]}}}' >scene.json
    planted none --ticks 1 --trace Tall --set world.scenes=scene.json
    expect_status 0
    expect_stderr '"reed" spawned with Tall'
}

test_unknown_names_are_refused_with_a_suggestion() {
    planted none --ticks 1 --trace Sopt
    expect_status 2
    expect_stderr 'cannot trace "Sopt"' 'did you mean "Spot"?'
    planted none --ticks 1 --trace Aim.att --profile profile.json
    expect_status 2
    expect_stderr 'did you mean "at"?'
    [ ! -e profile.json ] || fail "a refused run left a profile"
}

test_the_profile_is_a_file_and_a_table() {
    planted none --ticks 7 --profile profile.json
    expect_status 0
    expect_match "$STDOUT" '^planted\.move +fixed +7 '
    expect_in profile.json '"traceEvents"' '"name":"planted.move"'
    expect_equal "$(tail -n 1 profile.json)" ']}'
}

test_the_table_keeps_out_of_a_dump() {
    planted none --ticks 1 --profile profile.json --dump -
    expect_status 0
    expect_not_in "$STDOUT" planted.move
    expect_stderr planted.move
}

test_a_profile_that_cannot_be_written_is_refused_before_the_run() {
    planted none --profile absent/profile.json
    expect_status 2
    expect_stderr absent/profile.json
}

test_a_profile_that_does_not_fit_leaves_the_old_file() {
    echo old >profile.json
    ulimit -f 4
    planted none --ticks 100 --profile profile.json
    expect_status 1
    expect_stderr profile.json
    expect_equal "$(cat profile.json)" old
}

test_a_failed_run_still_leaves_a_whole_profile() {
    planted dropped --ticks 10 --set world.strict=yes --profile profile.json
    expect_status 1
    expect_equal "$(tail -n 1 profile.json)" ']}'
}

test_the_pond_runs_clean_and_no_aid_changes_it() {
    local pond=(run "$TEST_SOURCE_DIR/config/world.ini" --headless --ticks 130)

    run "$TICKWELL" "${pond[@]}" --save plain.snapshot
    expect_status 0
    run "$TICKWELL" "${pond[@]}" --save watched.snapshot --detect-races --profile profile.json
    expect_status 0
    expect_not_in "$STDERR" warning
    cmp plain.snapshot watched.snapshot
}

run_tests
