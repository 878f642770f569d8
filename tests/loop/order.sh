# What a world file says about the schedule.
. "$TEST_SOURCE_DIR/tests/support/cli.sh"

write_world() {
    printf '%s\n' '[plugin.relay]' "$@" >world.ini
}

expect_order() {
    run "$TICKWELL" check world.ini
    expect_status 0
    expect_equal "$(awk '$1 == "fixed" { sub(/relay./, "", $2); print $2 }' "$STDOUT" | xargs)" "$1"
}

test_listed_systems_run_first_and_as_listed() {
    write_world '[systems]' 'order = relay.hand, relay.run'
    expect_order "hand run start finish"
}

test_a_listed_system_pulls_forward_what_it_must_follow() {
    write_world '[systems]' 'order = relay.finish, relay.run'
    expect_order "hand finish run start"
}

test_constraints_in_the_file_add_to_those_in_code() {
    write_world '[system.relay.finish]' 'before = relay.run' '[system.relay.start]' 'after = run'
    expect_order "hand finish run start"
}

test_a_list_that_contradicts_a_constraint_names_the_systems_and_lines() {
    write_world '[systems]' 'order = relay.start, relay.run' \
        '[system.relay.run]' 'before = relay.start'
    run "$TICKWELL" check world.ini
    expect_status 2
    expect_stderr 'the listed order contradicts' \
        '"relay.run" is listed after "relay.start" (world.ini:3)' \
        '"relay.start" runs after "relay.run" (world.ini:5)'
}

test_all_problems_are_reported_in_one_run() {
    write_world '[systems]' 'order = relay.rnu, start, relay.run, relay.run' \
        '[system.relay.hand]' 'after = relay.finish' '[system.relay.strat]' 'every = 2'
    run "$TICKWELL" check world.ini
    expect_status 2
    expect_stderr 'world.ini:3: unknown system "relay.rnu" in order; did you mean "relay.run"?' \
        'unknown system "start" in order; did you mean "relay.start"?' \
        'world.ini:3: system "relay.run" is listed twice' \
        "world.ini:5: the systems' order has a cycle"
    expect_equal "$(grep -c 'unknown system "relay.strat"' "$STDERR")" 1
}

test_a_section_overrides_enabled_every_and_submit_after() {
    write_world '[system.relay.start]' 'submit_after = yes' '[system.relay.hand]' 'enabled = no' \
        '[System.Relay.Finish]' 'every = 2'
    run "$TICKWELL" run world.ini --ticks 2
    expect_status 0
    expect_stderr 'ran run at step 0 with 1 entities' 'ran finish at step 1'
    expect_not_in "$STDERR" 'ran hand' 'ran finish at step 0'
}

run_tests
