/* What the host offers any plugin that plays over a network. */
#include "support/support.h"

#include <stdio.h>
#include <sys/stat.h>
#include <tickwell/diagnose.h>
#include <tickwell/embed.h>
#include <tickwell/renderer.h>
#include <tickwell/replay.h>

typedef struct {
    int32_t amount;
} Push, Total;

TW_TYPE(Push, amount);
TW_TYPE(Total, amount);

static tw_world *world;
static tw_context *tw;
static tw_context *referee; /* the context of that plugin */
static char listed[2000];

static void add_push(tw_context *context, const tw_events *events)
{
    Total *total = tw_edit_singleton(context, Total);

    total->amount = (total->amount * 3 + tw_payload(events, Push)->amount) % 100003;
}

static void count_pause(tw_context *context, const tw_events *events TW_UNUSED)
{
    tw_edit_singleton(context, Total)->amount += 1000;
}

static tw_status init_referee(tw_context *context)
{
    referee = context;
    tw_config_number(context, "pace", 2);
    tw_config_boolean(context, "fair", true);
    tw_config_list(context, "teams", "red,blue", NULL);
    tw_config_text(context, "name", "");
    tw_config_local(context, "name");
    tw_bind(context, "whistle", "space");
    return tw_config_boolean(context, "seal", false) ? tw_seal(context, "the game is on") : TW_OK;
}

static void new_world(void)
{
    tw_world_free(world);
    world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    tw = tw_world_context(world);
    tw_component_with(tw, Total, TW_SINGLETON);
    tw_on(tw, Push, add_push);
    tw_subscribe(tw, TW_FIXED_PAUSE_CHANGED, count_pause);
    tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                       .name = "referee", .version = "1", .init = init_referee));
    tw_keep_steps(tw, 8);
}

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

static void start(void)
{
    ck_assert_int_eq(tw_world_start(world), TW_OK);
}

static void run(int steps)
{
    for (int i = 0; i < steps; i++)
        ck_assert_int_eq(tw_world_step(world), TW_OK);
}

static int32_t total(void)
{
    return tw_singleton(tw, Total)->amount;
}

static void push_at(uint64_t step, int32_t amount)
{
    ck_assert_int_eq(tw_input_event_at(tw, step, tw_null(), Push, &(Push){amount}), TW_OK);
}

static void expect_replay_to_end_alike(const char *name)
{
    const uint64_t checksum = tw_checksum(tw);

    ck_assert_int_eq(tw_finish_recording(tw), TW_OK);
    new_world();
    ck_assert_int_eq(tw_set_replay_file(tw, test_path(name)), TW_OK);
    ck_assert_int_eq(tw_world_replay(world, NULL), TW_OK);
    ck_assert_uint_eq(tw_checksum(tw), checksum);
}

static size_t size_of(const char *name)
{
    struct stat file;

    ck_assert_int_eq(stat(test_path(name), &file), 0);
    return (size_t)file.st_size;
}

START_TEST(an_early_input_waits_in_a_saved_world_too)
{
    start();
    push_at(3, 7);
    run(1);
    ck_assert_int_eq(tw_save_snapshot(tw, test_path("early.tws")), TW_OK);
    new_world();
    start();
    ck_assert_int_eq(tw_load_snapshot(tw, test_path("early.tws"), 0), TW_OK);
    run(2);
    ck_assert_int_eq(total(), 0);
    run(1);
    ck_assert_int_eq(total(), 7);
}
END_TEST

START_TEST(an_input_before_the_kept_steps_is_refused)
{
    start();
    run(10);
    ck_assert_int_eq(tw_input_event_at(tw, 1, tw_null(), Push, &(Push){1}), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "step 1 is not kept; steps 2 to 9 are");
}
END_TEST

START_TEST(the_earliest_hold_counts_and_goes_with_its_plugin)
{
    start();
    tw_hold_clock(tw, 5);
    tw_hold_clock(referee, 2);
    run(4);
    ck_assert(tw_step_number(tw) == 2 && tw_tick_number(tw) == 4 && !tw_paused(tw));
    ck_assert_int_eq(tw_world_reload(world, "referee"), TW_OK);
    run(9);
    ck_assert_uint_eq(tw_step_number(tw), 5);
    tw_pause(tw, true);
    tw_single_step(tw);
    run(2);
    ck_assert_uint_eq(tw_step_number(tw), 5);
    tw_hold_clock(tw, UINT64_MAX);
    run(2);
    ck_assert_uint_eq(tw_step_number(tw), 6);
}
END_TEST

static void find_total(void *found, const char *name, bool is_state, uint64_t share)
{
    if (!is_state && !strcmp(name, "Total"))
        *(uint64_t *)found = share;
}

START_TEST(a_kept_checksum_has_its_shares)
{
    uint64_t checksum = 0;
    uint64_t share = 0;

    start();
    run(1);
    ck_assert_int_eq(tw_kept_checksum(tw, 0, &checksum, NULL, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "step 0 was kept without TW_KEEP_CHECKSUMS");
    tw_diagnose(tw, TW_KEEP_CHECKSUMS);

    const uint64_t expected = tw_component_checksum(tw, tw_find_id(tw, "Total"));
    push_at(1, 5);
    run(2);
    ck_assert_int_eq(tw_kept_checksum(tw, 1, &checksum, find_total, &share), TW_OK);
    ck_assert_uint_eq(share, expected);
    ck_assert_int_eq(tw_kept_checksum(tw, 4, &checksum, NULL, NULL), TW_BAD_INPUT);
}
END_TEST

static void expect_refusal(tw_status status, const char *message)
{
    ck_assert_int_eq(status, TW_BAD_INPUT);
    assert_contains(tw_error(tw), message);
}

START_TEST(only_the_sealer_reaches_a_sealed_world)
{
    tw_world_set(world, "referee", "seal", "yes");
    start();

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    tw_take_snapshot(tw, snapshot, 0);
    ck_assert_int_eq(tw_input_event(tw, Push, &(Push){1}), TW_BAD_INPUT);
    ck_assert_int_eq(tw_input_event(referee, Push, &(Push){2}), TW_OK);
    tw_pause(tw, true);
    tw_set_time_scale(tw, 0);
    run(2);
    ck_assert(total() == 2 && tw_step_number(tw) == 2 && tw_time_scale(tw) == 1);
    expect_refusal(tw_amend(tw, tw_global(tw), Total, &(Total){9}),
                   "cannot amend the world while the game is on");
    expect_refusal(tw_restore_snapshot(tw, snapshot, 0), "cannot restore a snapshot while");
    expect_refusal(tw_step_back(tw, 0), "cannot change the past while");
    expect_refusal(tw_world_reload(world, "referee"), "cannot reload while");
    ck_assert_int_eq(tw_input_event_at(referee, 1, tw_null(), Push, &(Push){1}), TW_OK);
    ck_assert_int_eq(total(), 7);
}
END_TEST

static void count_key(tw_context *context, const tw_events *events TW_UNUSED)
{
    tw_edit_singleton(context, Total)->amount++;
}

START_TEST(keys_reach_the_simulation_unless_it_is_sealed)
{
    tw_world_set(world, "referee", "seal", _i ? "yes" : "no");
    ck_assert_int_eq(tw_provide_mock_renderer(tw, false), TW_OK);
    tw_on(tw, KeyPressed, count_key);
    start();
    tw_report_key(referee, "a", true);
    run(1);
    ck_assert_int_eq(total(), !_i);
}
END_TEST

static void write_total(tw_context *context, const tw_batch *batch TW_UNUSED)
{
    tw_set(context, tw_global(context), Total, &(Total){1});
}

START_TEST(a_sealed_world_is_strict)
{
    tw_world_set(world, "referee", "seal", "yes");
    tw_system(tw, "write", TW_UPDATE, NULL, write_total);
    start();
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(tw), "strict");
}
END_TEST

static void list(void *data TW_UNUSED, const char *subject, const char *value)
{
    const size_t length = strlen(listed);

    (void)snprintf(listed + length, sizeof listed - length, "%s: %s\n", subject, value);
}

START_TEST(assumptions_go_by_meaning_and_leave_out_what_is_local)
{
    if (_i == 1) {
        tw_world_set(world, "referee", "pace", "2.0");
        tw_world_set(world, "referee", "fair", "on");
        tw_world_set(world, "referee", "teams", "red ,  \"blue\"");
        tw_world_set(world, "referee", "name", "ann");
        tw_world_set(world, "referee", "action.whistle", "w");
    }
    tw_system(tw, "write", TW_FIXED, NULL, write_total);
    start();
    *listed = '\0';
    ck_assert_int_eq(tw_each_assumption(tw, list, NULL), TW_OK);
    ck_assert_str_eq(listed, "world.seed: 0\nworld.fixed_rate: 60\n"
                             "world.max_submission_iterations: 10\nplugin referee: version 1\n"
                             "plugin.referee.pace: 2\nplugin.referee.fair: yes\n"
                             "plugin.referee.teams: red, blue\nplugin.referee.seal: no\n"
                             "the order of the plugins: referee\n"
                             "component Total: 4 bytes, amount: int32 at 0, with the flags 16\n"
                             "system host.write: every 1\n"
                             "the order of the fixed systems: host.write\n");
}
END_TEST

START_TEST(rollback_leaves_the_same_recording_as_inputs_in_time)
{
    for (uint64_t late = 0; late < 2; late++) {
        new_world();
        start();
        tw_start_recording(tw, test_path(late ? "late.twr" : "prompt.twr"));
        for (uint64_t step = 0; step < 60; step += 4) {
            run(late ? 4 : 0);
            push_at(step + 1, 1);
            run(late ? 0 : 4);
        }
        tw_finish_recording(tw);
    }
    ck_assert_uint_eq(size_of("late.twr"), size_of("prompt.twr"));
    expect_replay_to_end_alike("late.twr");
}
END_TEST

/* Each of these comes between a step and the rewind to it. */
static void disturb(int how)
{
    if (how == 0)
        tw_post(tw, Push, &(Push){5});
    else if (how == 1)
        tw_emit(tw, Push, &(Push){5});
    else if (how == 2)
        tw_amend(tw, tw_global(tw), Total, &(Total){5});
    else if (how == 3)
        tw_spawn(tw);
    else if (how == 4)
        tw_pause(tw, !tw_paused(tw));
    else
        tw_step_back(tw, tw_step_number(tw) - 1);
}

START_TEST(a_rewind_across_an_outside_act_replays)
{
    start();
    tw_start_recording(tw, test_path("run.twr"));
    for (int round = 0; round < 4; round++) {
        tw_world_tick(world, 3 * tw_fixed_dt(tw));
        disturb(_i / 2);
        run(_i % 2);
        push_at(tw_oldest_step(tw) + 1, 2);
        push_at(tw_step_number(tw) - 1, 3);
    }
    run(1);
    expect_replay_to_end_alike("run.twr");
}
END_TEST

START_TEST(a_kept_recording_forgets_its_past_and_still_replays)
{
    tw_keep_recording(tw);
    start();
    ck_assert_int_eq(tw_save_recording(tw, test_path("kept.twr")), TW_BAD_INPUT);
    for (int round = 1; round <= 1801; round++) {
        run(3);
        push_at(tw_step_number(tw) - (round % 600 == 1 && round > 1 ? 6 : 2), 1);
        if (round == 1199)
            ck_assert_int_eq(tw_save_recording(tw, test_path("longest.twr")), TW_OK);
    }
    ck_assert_int_eq(tw_save_recording(tw, test_path("kept.twr")), TW_OK);
    ck_assert_uint_lt(size_of("kept.twr"), size_of("longest.twr") * 6 / 10);
    expect_replay_to_end_alike("kept.twr");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("host");
    TCase *tests = tcase_create("host");

    tcase_add_checked_fixture(tests, new_world, free_world);
    tcase_add_test(tests, an_early_input_waits_in_a_saved_world_too);
    tcase_add_test(tests, an_input_before_the_kept_steps_is_refused);
    tcase_add_test(tests, the_earliest_hold_counts_and_goes_with_its_plugin);
    tcase_add_test(tests, a_kept_checksum_has_its_shares);
    tcase_add_test(tests, only_the_sealer_reaches_a_sealed_world);
    tcase_add_loop_test(tests, keys_reach_the_simulation_unless_it_is_sealed, 0, 2);
    tcase_add_test(tests, a_sealed_world_is_strict);
    tcase_add_loop_test(tests, assumptions_go_by_meaning_and_leave_out_what_is_local, 0, 2);
    tcase_add_test(tests, rollback_leaves_the_same_recording_as_inputs_in_time);
    tcase_add_loop_test(tests, a_rewind_across_an_outside_act_replays, 0, 12);
    tcase_add_test(tests, a_kept_recording_forgets_its_past_and_still_replays);
    suite_add_tcase(suite, tests);
    return suite;
}
