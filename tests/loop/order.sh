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

test_a_listed_group_is_one_place_and_a_name_overrules_it() {
    write_world '[group.end]' 'systems = relay.finish, relay.hand' \
        '[systems]' 'order = @End, relay.start'
    expect_order "hand finish start run"
    write_world '[group.most]' 'systems = relay.run, relay.start, relay.hand' \
        '[systems]' 'order = @most, relay.finish, relay.run'
    expect_order "start hand finish run"
}

test_a_group_goes_before_and_after_others() {
    write_world '[group.end]' 'systems = relay.finish, relay.hand' 'before = @front' \
        '[group.front]' 'systems = relay.run, relay.start'
    run "$TICKWELL" run world.ini --ticks 1
    expect_equal "$(grep -o 'ran [a-z]*' "$STDERR" | head -2 | xargs)" "ran hand ran finish"
}

test_check_shows_groups_and_an_override_switches_one() {
    write_world '[group.end]' 'systems = relay.finish' 'required = !Destroyed'
    run "$TICKWELL" check world.ini --set group.end.enabled=no
    expect_status 0
    expect_match "$STDOUT" 'fixed relay.finish.*\[@end\]  \[disabled\]'
    expect_stdout 'group @end  [requires !Destroyed]  [disabled]'
}

test_a_group_outlasts_its_disabled_members() {
    write_world '[plugin.motion]' 'enabled = no' '[group.moving]' 'systems = motion.move' \
        '[group.motion.own]' 'enabled = no' '[systems]' 'order = @moving, @motion.own, relay.run'
    run "$TICKWELL" check world.ini
    expect_status 0
    expect_stdout 'group @moving'
}

test_mistakes_in_groups_name_their_lines() {
    write_world '[group.menu]' 'systems = relay.rnu, @menu' 'required = Destroyd' 'after = @mneu' \
        '[group.meun]' 'enabled = no' '[systems]' 'order = menu, @menu, @menu' \
        '[group.a b]' '[gruop.menu]' '[group.game]' 'system = relay.run'
    run "$TICKWELL" check world.ini
    expect_status 2
    expect_stderr \
        'world.ini:3: unknown system "relay.rnu" in group "menu"; did you mean "relay.run"?' \
        'a group cannot hold another' 'world.ini:4: `required` of group "menu": bad query' \
        'world.ini:5: unknown group "mneu" in `after` of "@menu"; did you mean "menu"?' \
        'world.ini:6: unknown group "meun"; did you mean "menu"?' \
        'world.ini:9: unknown system "menu" in order; did you mean "@menu"?' \
        'world.ini:9: group "menu" is listed twice' 'world.ini:10: group "a b": its name' \
        'world.ini:11: unknown section [gruop.menu]; did you mean "group.menu"?' \
        'world.ini:13: unknown key "system" in [group.game]; did you mean "systems"?'
}

run_tests
