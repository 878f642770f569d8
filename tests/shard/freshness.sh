#!/usr/bin/env bash
# Whenever a neighbour changes and is read, two ranks give what one gives, or refuse.
. "$TEST_SOURCE_DIR/tests/shard/runs.sh"

# gossip CHANGE MOMENT WAY MOMENT [OPTION...]: sets $gossip to the arguments for three steps.
gossip() {
    gossip=("$TEST_SOURCE_DIR/tests/shard/fixtures/gossip.ini" --ticks 3
        --set "plugin.gossip.change=$1" --set "plugin.gossip.changes_at=$2"
        --set "plugin.gossip.way=$3" --set "plugin.gossip.listens_at=$4" "${@:5}")
}

# hears SUM ARGUMENT...: seven houses have a neighbour on their right.
hears() {
    gossip "${@:2}"
    same_on_all 2 "${gossip[@]}"
    expect_equal "$(last_cell 2.csv heard)" "$1"
}

# refused MESSAGE ARGUMENT...
refused() {
    gossip "${@:2}"
    on 2 "${gossip[@]}"
    expect_status 1
    expect_stderr "$1"
}

test_a_look_up_that_may_miss_a_new_holder_is_refused() {
    refused '"gossip.gossip.listen" looked up "Guest" after changes by "gossip.system"' \
        add system guests system_by_post --ticks 1
}

test_such_a_look_up_is_refused_though_the_holders_are_gone_again() {
    refused 'looked up "Guest"' visit system guests system_by_post --ticks 1
}

test_a_look_up_after_a_link_was_written_and_submitted_is_refused() {
    refused 'looked up "Trust" after changes by "gossip.system"' link system trusted system_by_post
}

test_a_look_up_of_links_that_inputs_have_set_is_refused() {
    refused '"gossip.system" looked up "Trust" after' input start trusted system
}

test_ghosts_show_the_inputs_of_the_step() {
    hears $((7 * (2 + 3 + 4))) tell start get system
}

test_reading_an_input_that_has_been_reset_is_refused() {
    refused 'read "Rumour" of a ghost after "gossip" had' tell start get completion
}

test_a_look_up_may_follow_changes_to_other_components() {
    hears 0 add system trusted system_by_post
}

test_a_world_without_places_may_look_up_at_any_time() {
    same_on_all 2 "$TEST_SOURCE_DIR/config/skirmish.ini" --ticks 300 --set plugin.shard.enabled=yes \
        --set plugin.stats.enabled=yes --set 'plugin.stats.measure.alive=count Health'
}

test_a_look_up_before_the_submission_shows_the_links_as_they_were() {
    hears 7 link system trusted system
}

test_a_look_up_shows_the_links_that_were_written_as_the_step_began() {
    hears $((7 + 0 + 7)) link start trusted system
}

test_listing_ghosts_after_a_handler_has_written_is_refused() {
    refused 'read "Rumour" of a ghost' value start list start
    refused 'read "Rumour" of a ghost' value system_by_message list system_by_message
    refused 'read "Position" of a ghost' move system_by_message refresh system_by_message
}

test_counting_ghosts_after_a_submission_is_refused() {
    refused 'read a ghost after changes that "gossip.system" queued' add system count system_by_post
}

test_listing_ghosts_may_precede_a_write_after_the_inputs() {
    hears $((7 * (1 + 2 + 3))) value inputs list start --set plugin.gossip.links=no
}

# After one step no house is near the border, and in the next one reaches it.
test_listing_is_refused_even_on_a_rank_that_has_no_ghost_yet() {
    refused 'read "Position" of a ghost' drift system list system --ticks 2 \
        --set plugin.gossip.spacing=10 --set plugin.gossip.listens_from=1
}

test_listing_ghosts_as_a_step_begins_shows_what_was_written_between_steps() {
    hears $((7 * (1 + 2 + 3))) value late list start
    hears $((7 * (1 + 2 + 3))) move late refresh start
}

test_a_post_from_between_steps_may_not_read_what_was_written_then() {
    refused 'read "Rumour" of a ghost after "gossip.late" had begun' value late get end_by_post
}

test_a_grid_is_built_again_after_a_policy_has_cleared_a_component_of_its_terms() {
    hears $((7 * 3)) dangle late search system
}

test_a_message_from_before_the_handlers_waits_for_the_next_step() {
    gossip value system_by_message search mirror_by_message
    same_on_all 2 "${gossip[@]}"
    expect_equal "$(last_cell 2.csv heard)" $((6 * (1 + 2)))
}

# saves_and_warns TIMES MOMENT: the last step is the one that saves.
saves_and_warns() {
    gossip value "$2" get start --set plugin.shard.save=last --set plugin.shard.save_every=3
    on 1 "${gossip[@]}"
    expect_status 0
    expect_equal "$(grep -c 'last lacks what .* did after the step' "$STDERR")" "$1"
}

test_a_save_during_the_run_warns_of_what_the_rest_of_its_tick_does() {
    saves_and_warns 0 system
    saves_and_warns 0 system_by_message
    saves_and_warns 1 late_by_message
    saves_and_warns 1 late
    expect_stderr gossip.late
}

run_tests_at_once 2
