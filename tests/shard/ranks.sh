#!/usr/bin/env bash
# The plugin shard, with real ranks on this machine.
. "$TEST_SOURCE_DIR/tests/shard/runs.sh"

MENAGERIE=$TEST_SOURCE_DIR/tests/shard/fixtures/menagerie.ini
RABBLE=$TEST_SOURCE_DIR/tests/shard/fixtures/rabble.ini
STREET=$TEST_SOURCE_DIR/tests/shard/fixtures/street.ini
CONTINENT=$TEST_SOURCE_DIR/config/continent.ini

test_the_continent_is_the_same_on_any_number_of_ranks_and_without_the_plugin() {
    local options=(--ticks 40 --set plugin.continent.agents=3000 --set plugin.continent.travel=0.2
        --set plugin.continent.first_cases=0.02 --set plugin.continent.births=0.1)
    same_on_all "2 3 4" "$CONTINENT" "${options[@]}"
    (($(last_cell 1.csv infected) > 100 && $(last_cell 1.csv recovered) > 10)) || fail "no epidemic"
    on 1 "$CONTINENT" "${options[@]}" --set plugin.shard.enabled=no --set plugin.stats.file=plain.csv
    expect_same 1.csv plain.csv
    mv 1.txt first.txt
    on 1 "$CONTINENT" "${options[@]}" --set world.seed=2 --set plugin.stats.file=other.csv
    outcome other.txt
    [[ $(grep -o 'checksum.*' first.txt) != $(grep -o 'checksum.*' other.txt) ]] || fail "the seed is lost"
}

# SHARD_SEEDS=100 tries more of them, here and in the next test.
test_only_the_plugin_links_mpi() {
    require_plugin shard
    run ldd "$TEST_BUILD_DIR/plugins/.libs/shard.so"
    expect_stdout libmpi
    run ldd "$TICKWELL"
    expect_stdout libtickwell
    expect_not_in "$STDOUT" libmpi
}

test_random_models_are_the_same_on_any_number_of_ranks() {
    local seed column
    for ((seed = 1; seed <= ${SHARD_SEEDS:-3}; seed++)); do
        same_on_all $((seed % 4 + 2)) "$MENAGERIE" --ticks 24 --set "world.seed=$seed"
        expect_match "$STDERR" 'rank 1 has [0-9]+ critters, after [0-9]{2,} arrivals'
        for column in critters heard limbs; do
            (($(last_cell 1.csv $column) > 20)) || fail "seed $seed has few $column"
        done
        expect_equal "$(last_cell 1.csv keepers)" 1
    done
}

test_models_that_act_from_every_kind_of_callback_are_the_same_on_any_number_of_ranks() {
    local seed survivors=0
    for ((seed = 1; seed <= ${SHARD_SEEDS:-12}; seed++)); do
        same_on_all $((seed % 3 + 2)) "$RABBLE" --ticks 8 --set "world.seed=$seed" \
            --set "plugin.rabble.habits=$seed"
        expect_not_in "$STDERR" "they differ"
        survivors=$((survivors + $(last_cell 1.csv members)))
    done
    ((survivors > 20 * seed)) || fail "only $survivors members have lived to the end"
}

# Sixteen times the agents have four times the border.
test_the_traffic_of_a_rank_follows_its_border() {
    local agents sent=()
    cat >meter.c <<'END'
#include <tickwell/plugins/shard.h>
static void tell(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_shard *shard = tw_use(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, tw_shard);

    if (!shard->rank(tw, shard))
        tw_log(tw, TW_WARNING, "sent %llu", (unsigned long long)shard->traffic(tw, shard).bytes);
}
static tw_status init(tw_context *tw) { return tw_system(tw, "tell", TW_FIXED, NULL, tell); }
TW_STATELESS_PLUGIN("meter", "1.0", init, NULL);
END
    compile_plugin meter.so meter.c
    for agents in 2000 32000; do
        on 2 "$CONTINENT" --ticks 6 --set plugin.continent.agents=$agents \
            --set "plugin.meter.path=$PWD/meter.so"
        expect_status 0
        sent+=("$(awk '/ sent /{ total[++steps] = $NF } END { print total[6] - total[2] }' "$STDERR")")
    done
    ((sent[1] > 2 * sent[0] && sent[1] < 6 * sent[0])) || fail "the bytes were ${sent[*]}"
}

test_a_save_goes_on_with_another_number_of_ranks() {
    on 1 "$MENAGERIE" --ticks 21
    outcome whole.txt
    on 4 "$MENAGERIE" --ticks 7 --save a.tws
    expect_status 0
    on 2 "$MENAGERIE" --ticks 7 --load a.tws --save a.tws
    expect_status 0
    expect_equal "$(find a.tws.parts -type f | wc -l)" 3
    for ranks in 1 3; do
        on $ranks "$MENAGERIE" --ticks 7 --load a.tws
        outcome resumed.txt
        expect_same whole.txt resumed.txt
    done
}

test_a_damaged_or_missing_part_is_named() {
    local part
    on 1 "$MENAGERIE" --ticks 2 --save a.tws
    part=$(echo a.tws.parts/*.0)
    printf 'damage' | dd of="$part" bs=1 seek=200 conv=notrunc status=none
    on 1 "$MENAGERIE" --ticks 1 --load a.tws
    expect_status 2
    expect_stderr "$part is damaged"
    rm -r a.tws.parts
    on 1 "$MENAGERIE" --ticks 1 --load a.tws
    expect_status 2
    expect_stderr "a save is its file and the folder a.tws.parts"
}

test_a_rank_that_fails_or_is_killed_ends_all_and_leaves_the_last_save() {
    local trouble began
    on 1 "$MENAGERIE" --ticks 6
    outcome six.txt
    for trouble in kill fail; do
        began=$SECONDS
        on 3 "$MENAGERIE" --fast --set plugin.shard.save=$trouble.tws --set plugin.shard.save_every=3 \
            --set plugin.menagerie.trouble=$trouble --save $trouble.tws
        ((status != 0 && SECONDS - began < 60)) || fail "the run went on"
        cp "$STDERR" $trouble.log
        on 1 "$MENAGERIE" --ticks 0 --load $trouble.tws
        outcome saved.txt
        expect_same six.txt saved.txt
    done
    expect_in fail.log "the gate is open" "rank 2 of 3 ends the run"
}

test_one_rank_may_quit_for_all() {
    on 2 "$MENAGERIE" --set plugin.menagerie.trouble=quit --set world.fixed_rate=2000
    expect_status 0
    expect_stdout "step 8 "
}

test_a_run_of_no_ticks_takes_no_step() {
    same_on_all 2 "$STREET" --ticks 0
    expect_in 2.txt "step 0 "
}

test_a_signal_to_one_rank_ends_all_after_one_more_step_and_they_save() {
    on 1 "$MENAGERIE" --ticks 9
    outcome nine.txt
    on 3 "$MENAGERIE" --fast --set plugin.menagerie.trouble=signal --save last
    outcome stopped.txt
    expect_same nine.txt stopped.txt
    on 1 "$MENAGERIE" --ticks 0 --load last
    outcome saved.txt
    expect_same nine.txt saved.txt
}

test_ranks_that_differ_are_refused_by_name() {
    launch -n 1 "$TICKWELL" run "$MENAGERIE" --ticks 1 : -n 1 "$TICKWELL" run "$MENAGERIE" --ticks 1 \
        --set plugin.menagerie.critters=7 --set plugin.lifetime.enabled=yes
    expect_status 2
    expect_stderr "plugin.menagerie.critters is 7 on rank 1, but 300 on rank 0" "lifetime"
    launch -n 1 "$TICKWELL" run "$MENAGERIE" --ticks 1 : -n 1 "$TICKWELL" run "$MENAGERIE" --ticks 2
    expect_status 1
    expect_stderr "the ranks have gone different ways"
}

test_a_rank_without_the_plugin_is_named_and_not_waited_for_without_end() {
    printf '[plugin.motion]\n' >plain.ini
    launch -n 2 "$TICKWELL" run plain.ini --ticks 1
    expect_status 0
    expect_stderr "rank 1 of 2 runs by itself, since its world lacks the plugin shard"
    launch -n 1 "$TICKWELL" run "$MENAGERIE" --set plugin.shard.start_timeout=1 : -n 1 sleep 100
    expect_status 2
    expect_stderr "not all ranks have started MPI in time"
}

test_a_crowd_in_one_corner_is_spread_again() {
    on 4 "$MENAGERIE" --ticks 18 --set plugin.menagerie.gathers=yes --set plugin.shard.balance_every=1
    expect_status 0
    sed -n 's/.* has \([0-9]*\) critters.*/\1/p' "$STDERR" | sort -n | paste -s >counts
    read -r least _ _ most <counts
    ((least > 20 && most < 2 * least)) || fail "uneven: $(<counts)"
}

test_writing_a_ghost_and_searching_past_the_halo_name_the_system() {
    on 2 "$MENAGERIE" --ticks 9 --set plugin.menagerie.trouble=write
    expect_status 1
    expect_match "$STDERR" 'system "menagerie.make_trouble": tw_set: .* is a ghost'
    on 2 "$MENAGERIE" --ticks 9 --set plugin.menagerie.trouble=search --set world.seed=2
    expect_status 1
    expect_match "$STDERR" 'system "menagerie.make_trouble": .* past the halo'
    on 1 "$MENAGERIE" --ticks 1 --set plugin.shard.halo=5
    expect_status 1
    expect_match "$STDERR" 'system "menagerie.look": .* it needs 6, and plugin.shard.halo is 5'
}

# street DEED HOUSES: sets $street to the arguments. Of two ranks, the first has the houses up to 3.
street() {
    street=("$STREET" --ticks 3 --set "plugin.street.deed=$1" --set "plugin.street.houses=${2-}")
}

# sees DEED SUM: the fifth house does the deed in each of three steps, before its neighbour looks.
sees() {
    street "$1" 4
    same_on_all 2 "${street[@]}"
    expect_equal "$(last_cell 2.csv seen)" "$2"
}

test_ghosts_show_what_earlier_systems_have_written_or_submitted() {
    sees paint $((3 * 8 + 5 + 10 + 15))
    sees paint_and_exchange $((3 * 8 + 5 + 10 + 15))
    sees paint_late $((3 * 8 + 5 + 10))
    sees rename $((3 * 8 + 3 * 3))
    sees raze $((3 * 6))
    street shift 0123456789
    same_on_all 2 "${street[@]}" --set plugin.shard.halo=2
}

test_a_neighbour_stays_readable_in_the_step_in_which_it_changes_its_tree_and_its_rank() {
    street secede 3
    same_on_all 2 "${street[@]}"
    expect_equal "$(last_cell 2.csv seen)" $((7 + 6 + 6))
}

test_the_handler_of_a_message_may_search_and_read_ghosts_before_it_queues_a_change() {
    street visit 2
    same_on_all 2 "${street[@]}" --set system.street.look.enabled=no
    expect_equal "$(last_cell 2.csv copied) $(last_cell 2.csv eggs)" "4 1"
}

test_the_observer_of_a_policy_may_search_where_its_entity_was_as_the_step_began() {
    street flee 3
    same_on_all 2 "${street[@]}" --set system.street.look.enabled=no
    expect_equal "$(last_cell 2.csv copied)" 3
}

# It is called as the second and the third step begin.
test_the_observer_of_a_policy_sees_what_has_changed_between_steps() {
    street grieve_late 34
    same_on_all 2 "${street[@]}" --set system.street.look.enabled=no --set plugin.shard.halo=2
    expect_equal "$(last_cell 2.csv seen)" $((11 + 22))
}

test_what_an_observer_moves_to_the_border_in_a_hand_over_is_mirrored_at_once() {
    local deed
    for deed in wander wander_and_give_notice; do
        street $deed 2
        on 2 "${street[@]}" --set plugin.stats.file=2.csv
        expect_status 0
        expect_equal "$(last_cell 2.csv seen)" $((8 + 7 + 7))
    done
}

test_a_system_may_read_one_field_of_a_ghost_while_it_writes_another() {
    sees paint_and_copy $((3 * 8 + 5 + 10 + 15))
    expect_equal "$(last_cell 2.csv copied)" $((8 + 15))
    expect_equal "$(grep -c '"street.copy" writes "Paint" and also reads it' "$STDERR")" 1
}

# behind DEED MESSAGE OPTION...
behind() {
    street "$1" 4
    on 2 "${street[@]}" "${@:3}"
    expect_status 1
    expect_stderr "$2"
}

test_reading_a_ghost_that_may_be_behind_names_the_reader_and_the_writer() {
    behind paint_and_peek '"street.meddle" read "Paint" of a ghost after "street.meddle" had begun to'
    behind raze_and_peek '"street.meddle" read a ghost after changes that "street.act" queued were'
    behind shift_and_refresh '"street.meddle" read "Position" of a ghost after "street.act" had'
    behind paint_unseen '"street.look" read "Paint" of a ghost after "street.act" had begun to write'
    behind sell '"street.look" read "Deed" of a ghost after "street.act" had begun to write'
    behind nest '"street.look" read "Nest" of a ghost after "street.act" had begun to write'
}

test_a_read_that_may_be_behind_is_also_refused_around_the_policies() {
    local options=(--set plugin.street.houses=34 --set system.street.look.enabled=no)
    behind grieve_aloud 'read a ghost after changes that "street.act" queued' "${options[@]}" \
        --set plugin.shard.halo=2 --set system.street.act.submit_after=yes
    behind knock_down 'read "Paint" of a ghost after "street.street.knock" had begun' "${options[@]}" \
        --set plugin.street.houses=345
}

test_equal_newborns_of_some_ranks_stay_apart() {
    street lay 018
    same_on_all 3 "${street[@]}"
    expect_equal "$(last_cell 3.csv eggs)" 9
    expect_not_in "$STDERR" "become one"
}

test_newborns_that_may_be_copies_are_not_merged_in_silence() {
    street lay 08
    on 2 "${street[@]}"
    expect_status 0
    expect_equal "$(grep -c '(with Position, Egg) have become one: every rank spawned' "$STDERR")" 1
    street lay 018
    on 2 "${street[@]}"
    expect_status 1
    expect_stderr "equal entities without an id (with Position, Egg), but not as many"
    street lay_alike 08
    on 2 "${street[@]}"
    expect_stderr "have become one: they differ, but have the same tw_stable_id"
}

# refused STATUS MESSAGE ARGUMENT...
refused() {
    launch -n 2 "$TICKWELL" "${@:3}"
    expect_status "$1"
    expect_stderr "$2"
}

test_options_and_commands_that_need_one_rank_are_refused() {
    local option
    for option in --record --dump --profile; do
        refused 2 "$option does not work across ranks" run "$STREET" --ticks 1 $option out
        [[ ! -e out ]] || fail "$option has written"
    done
    refused 2 "--watch does not work across ranks" run "$STREET" --ticks 1 --watch
    refused 2 "running several worlds does not work across ranks" run "$STREET" "$STREET" --ticks 1
    on 1 "$STREET" --ticks 1 --record a.rec
    refused 2 "tickwell replay does not work across ranks" replay "$STREET" a.rec
    refused 2 "tickwell compare does not work across ranks" compare "$STREET" --ticks 1
}

test_restores_and_rewinds_are_refused() {
    local deed
    for deed in restore rewind; do
        street $deed
        refused 1 "restores and rewinds do not work across ranks" run "${street[@]}" --ticks 5
    done
}

test_a_reload_of_the_plugin_is_refused() {
    cat >reloader.c <<'END'
#include <tickwell/run.h>
int main(int count, char **words)
{
    const tw_world_desc options = {.size = sizeof options, .flags = TW_RELOADABLE};
    tw_world *world = NULL;

    tw_world_open(TW_DESC(tw_open_desc, .path = words[count - 1], .world = &options), &world);
    tw_world_start(world);
    tw_world_step(world);
    tw_world_reload(world, "shard");
    return 0;
}
END
    compile_program reloader reloader.c
    launch -n 2 ./reloader "$STREET"
    expect_status 1
    expect_stderr "reloads do not work across ranks"
}

test_a_second_world_is_refused_once_the_first_has_ended_mpi() {
    cat >twice.c <<'END'
#include <tickwell/run.h>
int main(int count, char **words)
{
    tw_status status = TW_OK;

    for (int i = 0; i < 2; i++) {
        tw_world *world = NULL;

        tw_world_open(TW_DESC(tw_open_desc, .path = words[count - 1]), &world);
        status = tw_world_start(world);
        tw_world_free(world);
    }
    return status ? 3 : 0;
}
END
    compile_program twice twice.c
    launch -n 2 ./twice "$STREET"
    expect_status 3
    expect_stderr "MPI has ended in this process"
}

test_the_inspector_is_refused() {
    require_plugin inspector
    refused 2 "the plugin inspector does not work across ranks" run "$STREET" --ticks 1 --inspect
}

test_the_plugin_net_is_refused() {
    require_plugin net
    refused 2 "the plugin net does not work across ranks" run "$STREET" --ticks 1 --set plugin.net.enabled=yes
}

# The run loads a save, steps and saves over it. SHARD_FAULT_RANKS=2 makes the calls of the last of
# two ranks fail, which takes a minute.
test_each_allocation_and_write_that_fails_leaves_a_whole_save() {
    local fault ranks=${SHARD_FAULT_RANKS:-1} world=("$MENAGERIE" --set plugin.menagerie.critters=24)
    local faulty=("$TICKWELL" run "${world[@]}" --ticks 2 --load a.tws --save a.tws
        --set "plugin.shard.path=$TICKWELL_PLUGIN_PATH/faulty_shard.so")
    mkdir old
    on 1 "${world[@]}" --ticks 3 --save old/a.tws
    on 1 "${world[@]}" --ticks 5
    outcome new.txt
    cp -r old/* .
    for ((fault = 1; ; fault++)); do
        if ((ranks == 1)); then
            FAULT=$fault run "${faulty[@]}"
        else
            launch -n $((ranks - 1)) "${faulty[@]}" : -n 1 env FAULT=$fault "${faulty[@]}"
        fi
        grep -h '^failing' "$STDERR" >>failed || break
        if ((status != 0)); then
            ((status <= 2)) || fail "fault $fault gave status $status"
            expect_match "$STDERR" 'out of memory|cannot (write|read) a.tws.parts/.*: No space'
        fi
        if cmp -s a.tws old/a.tws; then
            ((status != 0)) || fail "fault $fault lost the save in silence"
            diff -rq old/a.tws.parts a.tws.parts | sed '/^Only in a.tws/d' >harm
            expect_equal "$(<harm)" ""
        else
            on 1 "${world[@]}" --ticks 0 --load a.tws
            outcome saved.txt
            expect_same new.txt saved.txt
            cp -r old/* .
        fi
    done
    expect_status 0
    expect_in failed calloc reallocarray mkdir fopen fwrite fflush fsync fclose
}

test_a_save_to_a_stream_is_refused() {
    on 1 "$MENAGERIE" --ticks 1 --save -
    expect_status 2
    expect_stderr "a file and a folder beside it"
}

test_one_rank_records_and_replays() {
    on 1 "$MENAGERIE" --ticks 8 --record a.rec
    expect_status 0
    run "$TICKWELL" replay "$MENAGERIE" a.rec
    expect_status 0
}

run_tests
