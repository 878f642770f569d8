#!/usr/bin/env bash
# What a model does besides reading and writing, and how that goes across ranks.
. "$TEST_SOURCE_DIR/tests/shard/runs.sh"

RING=$TEST_SOURCE_DIR/tests/shard/fixtures/ring.ini

# scores FIGURE SUM OPTION...
scores() {
    same_on_all 2 "$RING" --ticks 3 --set "plugin.ring.figure=$1" "${@:3}"
    expect_equal "$(last_cell 2.csv score)" "$2"
}

# says FIGURE STATUS MESSAGE
says() {
    on 2 "$RING" --ticks 3 --set "plugin.ring.figure=$1"
    expect_status "$2"
    expect_stderr "$3"
}

test_a_requirement_that_one_rank_meets_is_met_on_all() {
    scores follow $((3 * 4))
}

test_look_ups_list_what_ghosts_had_at_the_last_submission() {
    scores hold_hands $((3 * 4))
    says drop_out 1 '"ring.count" read a ghost after changes that "ring.give" queued were submitted'
}

# Three guests of one point, of which two have had their two bows, and the fiddler's.
test_a_message_that_every_rank_sends_to_its_copy_of_a_newborn_arrives_once() {
    scores welcome $((3 + 2 * 2 + 1))
    scores welcome $((3 + 2 * 2 + 1)) --set system.ring.welcome.submit_after=yes
}

test_the_copies_of_a_newborn_become_one_although_its_position_is_switched_off() {
    scores hide 3
}

test_what_one_rank_sends_to_an_entity_on_all_reaches_each_copy() {
    scores retire $((4 * 2))
}

# The leader's partner gives it a hand in each step, and lets go only in the hand-over.
test_a_policy_acts_at_the_same_point_on_any_number_of_ranks() {
    scores let_go $((3 * 3))
}

# Four heirs, of whom none has seen a hand let go.
test_a_chain_of_links_dies_in_one_pass_across_borders_and_on_every_rank() {
    scores swoon $((4 * 11))
}

test_a_save_leaves_the_policies_that_wait_to_the_next_step() {
    local world=("$RING" --set plugin.ring.figure=swoon_late)
    on 1 "${world[@]}" --ticks 3
    outcome whole.txt
    on 2 "${world[@]}" --ticks 1 --save a.tws
    on 1 "${world[@]}" --ticks 2 --load a.tws --set plugin.stats.file=1.csv
    outcome resumed.txt
    expect_same whole.txt resumed.txt
    expect_equal "$(last_cell 1.csv score)" $((4 * 11))
}

# The leader dies after the first step, and its partner's bow comes as the second begins.
test_the_message_of_an_observer_of_a_policy_arrives_in_the_step_that_is_beginning() {
    scores slip_away 1 --ticks 2
}

test_a_newborn_that_refers_to_one_that_has_just_died_has_one_id() {
    scores admire $((4 + 3 + 3))
}

test_a_tree_that_loses_its_place_between_steps_is_everywhere_in_the_next() {
    scores rest 2
}

# The leader gets its first post before its score is doubled, and the others get theirs afterwards.
test_only_posts_to_those_that_may_change_their_rank_come_early() {
    scores bow_out $((((1 * 2) * 2 + 1) * 2 + 1 + 3 * ((1 * 2 + 1) * 2 + 1)))
    scores invite $((3 * 4 * 2)) --set system.ring.invite.submit_after=yes
    scores debut $((3 + 2 + 2)) # the leader, the fiddler and its pupil
}

# The fiddler and its pupil die with the leader. The dancers' bows remain.
test_no_message_or_child_brings_back_an_entity_on_all_that_a_link_has_destroyed() {
    scores pine $((3 + 2))
}

# Four posts to each dancer, and three messages. The last is still waiting.
test_posts_and_messages_find_a_target_that_leaves_at_the_start_or_in_an_exchange() {
    scores cross $((4 * (4 + 3))) --set plugin.shard.halo=0
}

test_a_message_follows_a_target_that_gains_or_loses_its_place_after_an_exchange() {
    scores trade_places $((4 * 2))
}

test_a_message_arrives_once_at_a_target_that_has_had_a_place_for_part_of_the_step() {
    scores step_out 2
}

test_a_system_that_reads_only_its_rows_still_gets_the_hand_over_after_a_submission() {
    same_on_all 2 "$RING" --ticks 2 --set plugin.ring.figure=roll_dice
    (($(last_cell 2.csv score) > 1000)) || fail "no dice were rolled"
}

test_posts_arrive_at_the_same_point_on_any_number_of_ranks() {
    scores invite $((3 * 4 * 2))
    scores post_early $((4 * (((1 * 2 + 1 + 1) * 2 + 1 + 1) * 2)))
}

test_the_message_of_a_newborn_of_every_rank_arrives_once_although_it_dies_in_the_step() {
    scores herald 2
}

test_messages_stay_in_their_world_when_it_shares_a_bus() {
    local options=(--ticks 3 --set plugin.ring.figure=cross --set plugin.stats.file=-)
    on 1 "$RING" "${options[@]}"
    outcome alone.txt
    on 1 "$RING" "$RING" "${options[@]}" --set world.bus=hall
    expect_status 0
    expect_equal "$(grep -cF "$(<alone.txt)" "$STDOUT")" 2
}

test_waiting_messages_replay_and_are_not_in_the_first_row_after_a_load() {
    local world=("$RING" --set plugin.ring.figure=welcome)
    on 1 "${world[@]}" --ticks 3 --record a.rec --save a.tws --set plugin.stats.file=before.csv
    run "$TICKWELL" replay "$RING" a.rec --set plugin.ring.figure=welcome
    expect_stdout "3 steps verified"
    on 1 "${world[@]}" --ticks 1 --load a.tws --set plugin.stats.file=after.csv
    expect_equal "$(sed -n 2p after.csv)" "$(tail -n 1 before.csv)"
}

test_a_dump_starts_without_its_messages_and_its_ids_are_not_given_again() {
    on 1 "$RING" --set plugin.ring.figure=welcome --ticks 3 --dump dump.json
    scores welcome $((8 + 3 + 2 * 2)) --set "world.scenes=$PWD/dump.json"
    expect_stderr "a dump cannot carry messages"
}

test_what_every_rank_spawns_in_init_is_there_once_beside_a_scene() {
    scores come_early 2
    expect_not_in "$STDERR" "become one"
}

# The herald's point, and that of its bow.
test_what_every_rank_spawns_with_one_id_is_there_once_in_a_start_that_is_shared_out() {
    scores open_doors 2
}

test_copies_that_refer_to_one_that_has_just_died_are_not_said_to_differ() {
    local figure
    for figure in mourn mourn_fiddler; do
        scores $figure $((3 * 2))
        expect_not_in "$STDERR" "become one"
    done
}

test_what_cannot_be_alike_at_the_start_is_reported() {
    says bring_guests 0 "(with Position, Score) have become one"
    says peek 2 'read "Score" of an entity in another rank'
    says warm_up 0 '"ring.start" read "Score" of a ghost, and "ring.start" wrote that component'
}

test_ranks_whose_scenes_differ_are_refused() {
    sed 's/"x": 3/"x": 4/' "${RING%ini}json" >ring.json
    launch -n 1 "$TICKWELL" run "$RING" --ticks 1 : \
        -n 1 "$TICKWELL" run "$RING" --ticks 1 --set "world.scenes=$PWD/ring.json"
    expect_status 2
    expect_match "$STDERR" 'scene 1 is ring.json with the hash [0-9a-f]+ on rank 1, but ring.json with'
}

run_tests
