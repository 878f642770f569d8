/* Kept steps, corrections and rewinds. */
#include "snapshot.h"

#include <string.h>

enum { KEPT = 8, LAG = 5, STEPS = 60 };

static int outer_runs;
static int resimulated_steps;
static tw_status status_in_resimulation;

/* What the player did at a step; zero is nothing. */
static int32_t turn_at(uint64_t step)
{
    return step % 3 == 1 && step < STEPS - LAG ? (int32_t)step : 0;
}

static void count_outer_run(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    outer_runs++;
}

static void watch_mode(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_run_mode(tw) != TW_MODE_RESIMULATION)
        return;
    resimulated_steps++;
    status_in_resimulation = tw_rewind(tw, tw_step_number(tw));
}

/* A server's `input` system, which hears of each turn some steps late. */
static void receive_late(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const uint64_t step = tw_step_number(tw) - LAG;

    outer_runs++;
    if (tw_step_number(tw) < LAG || !turn_at(step))
        return;
    ok(tw_correct_input(tw, step, farm_tractor(tw), Steer, &(Steer){turn_at(step)}));
    ok(tw_correct_event(tw, step, tw_null(), Bell, &(Bell){turn_at(step)}));
    ok(tw_rewind(tw, step));
}

static tw_world *server(tw_batch_fn *input)
{
    tw_world *world = new_farm();
    tw_context *tw = tw_world_context(world);

    tw_system(tw, "receive", TW_INPUT, NULL, input);
    tw_system(tw, "draw", TW_RENDER, NULL, count_outer_run);
    tw_system(tw, "mode", TW_FIXED, NULL, watch_mode);
    ok(tw_keep_steps(tw, KEPT));
    return start_farm(world);
}

static void expect_alike(tw_world *one, tw_world *other)
{
    tw_context *a = tw_world_context(one);
    tw_context *b = tw_world_context(other);

    ck_assert_uint_eq(tw_checksum(a), tw_checksum(b));
    ck_assert(tw_step_number(a) == tw_step_number(b) && tw_tick_number(a) == tw_tick_number(b));
}

static void end(tw_world *one, tw_world *other)
{
    tw_world_free(one);
    tw_world_free(other);
    ck_assert_int_eq(live_notes, 0);
}

START_TEST(late_inputs_end_on_the_checksum_of_timely_ones)
{
    tw_world *late = server(receive_late);
    tw_world *deaf = started_farm(STEPS);
    tw_world *timely = started_farm(0);
    tw_context *tw = tw_world_context(timely);

    for (uint64_t step = 0; step < STEPS; step++) {
        if (turn_at(step)) {
            ok(tw_input(tw, farm_tractor(tw), Steer, &(Steer){turn_at(step)}));
            ok(tw_input_event(tw, Bell, &(Bell){turn_at(step)}));
        }
        run_steps(timely, 1);
    }
    run_steps(late, STEPS);
    expect_alike(late, timely);
    ck_assert_uint_ne(tw_checksum(tw_world_context(deaf)), tw_checksum(tw));
    ck_assert_int_eq(outer_runs, 2 * STEPS);
    ck_assert_int_eq(resimulated_steps, (STEPS - LAG) / 3 * (LAG + 1));
    ck_assert_int_eq(status_in_resimulation, TW_BAD_INPUT);
    tw_world_free(deaf);
    end(late, timely);
}
END_TEST

/* Ticks with no step, one or several, and with all that can come from outside. */
static void run_uneven_tick(tw_world *world, int tick)
{
    tw_context *tw = tw_world_context(world);

    ok(tw_input(tw, farm_tractor(tw), Steer, &(Steer){tick}));
    if (tick % 3 == 0)
        tw_emit(tw, Bell, &(Bell){tick});
    ok(tw_world_tick(world, 0.007 * (tick % 7)));
    if (tick % 4 == 0)
        tw_post(tw, Bell, &(Bell){tick});
}

START_TEST(a_rewind_without_a_correction_changes_nothing_however_the_ticks_fell)
{
    tw_world *world = server(count_outer_run);
    tw_world *unbroken = server(count_outer_run);
    tw_context *tw = tw_world_context(world);

    for (int tick = 0; tick < STEPS; tick++) {
        run_uneven_tick(world, tick);
        run_uneven_tick(unbroken, tick);
        if (tick > KEPT)
            ok(tw_rewind(tw, tw_oldest_step(tw) + (uint64_t)tick % KEPT));
        expect_alike(world, unbroken);
    }
    ck_assert_int_gt(resimulated_steps, STEPS);
    end(world, unbroken);
}
END_TEST

START_TEST(a_wrong_guess_is_replaced_or_cancelled)
{
    tw_world *world = server(count_outer_run);
    tw_world *right = server(count_outer_run);
    tw_context *tw = tw_world_context(world);
    const tw_entity tractor = farm_tractor(tw);

    run_steps(world, 1);
    run_steps(right, 1);
    ok(tw_input(tw, tractor, Steer, &(Steer){1}));
    ok(tw_input(tw_world_context(right), tractor, Steer, &(Steer){2}));
    run_steps(world, 1);
    ok(tw_input(tw, tractor, Steer, &(Steer){3}));
    ok(tw_input_event_to(tw, tractor, Bell, &(Bell){3}));
    run_steps(world, 3);
    run_steps(right, 4);
    ok(tw_correct_input(tw, 1, tractor, Steer, &(Steer){2}));
    ok(tw_cancel_input(tw, 2, tractor, Steer));
    ok(tw_cancel_input(tw, 2, tractor, Bell));
    ok(tw_rewind(tw, 1));
    expect_alike(world, right);
    end(world, right);
}
END_TEST

START_TEST(only_the_last_steps_are_kept)
{
    tw_world *world = server(count_outer_run);
    tw_context *tw = tw_world_context(world);

    refused(tw, tw_rewind(tw, 0), "step 0 is not kept");
    run_steps(world, 20);
    ck_assert_uint_eq(tw_oldest_step(tw), 20 - KEPT);
    refused(tw, tw_rewind(tw, 19 - KEPT), "step 11 is not kept; steps 12 to 19 are");
    refused(tw, tw_correct_input(tw, 20, farm_tractor(tw), Steer, NULL), "step 20 is not kept");
    ok(tw_restore_snapshot(tw, taken(tw, 0), 0));
    ck_assert_uint_eq(tw_oldest_step(tw), 20);
    run_steps(world, 2);
    ok(tw_rewind(tw, 20));
    ok(tw_keep_steps(tw, 0));
    refused(tw, tw_rewind(tw, 21), "tw_keep_steps");
    end(world, NULL);
}
END_TEST

static void rewind_to_oldest(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_step_number(tw) == 20)
        ok(tw_rewind(tw, tw_oldest_step(tw)));
}

START_TEST(a_step_that_a_waiting_rewind_needs_outlasts_a_long_tick)
{
    tw_world *world = server(rewind_to_oldest);

    run_steps(world, 20);
    ok(tw_world_tick(world, 4.5 / 60));
    ck_assert_int_eq(resimulated_steps, KEPT + 4);
    end(world, NULL);
}
END_TEST

START_TEST(a_step_back_stays_there_and_keeps_the_pause)
{
    tw_world *world = server(count_outer_run);
    tw_context *tw = tw_world_context(world);

    run_steps(world, 10);
    ok(tw_submit(tw));

    const uint64_t checksum = tw_checksum(tw);
    run_steps(world, 4);
    tw_pause(tw, true);
    ok(tw_step_back(tw, 12));
    ok(tw_step_back(tw, 10));
    ck_assert(tw_checksum(tw) == checksum && tw_step_number(tw) == 10 && tw_paused(tw));
    refused(tw, tw_step_back(tw, 10), "steps 6 to 9 are");
    tw_pause(tw, false);
    run_steps(world, 3);
    ok(tw_rewind(tw, 8));
    ck_assert(tw_step_number(tw) == 13 && resimulated_steps == 5);
    end(world, NULL);
}
END_TEST

static int updates;

static void count_update(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    updates++;
}

START_TEST(a_rewind_does_not_finish_a_tick_that_a_step_back_cut_short)
{
    tw_world *world = new_farm();
    tw_context *tw = tw_world_context(world);

    tw_system(tw, "update", TW_UPDATE, NULL, count_update);
    ok(tw_keep_steps(tw, KEPT));
    start_farm(world);
    ok(tw_world_tick(world, 3.5 / 60));
    ok(tw_step_back(tw, 1));

    const uint64_t checksum = tw_checksum(tw);
    const uint64_t ticks = tw_tick_number(tw);
    updates = 0;
    ok(tw_rewind(tw, 0));
    ck_assert_int_eq(updates, 0);
    ck_assert(tw_checksum(tw) == checksum && tw_tick_number(tw) == ticks);
    end(world, NULL);
}
END_TEST

static void rewind_and_step_back(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_step_number(tw) != 6)
        return;
    ok(tw_rewind(tw, 1));
    refused(tw, tw_step_back(tw, 5), "a rewind is already waiting");
}

START_TEST(a_step_back_does_not_join_a_waiting_rewind)
{
    tw_world *world = server(rewind_and_step_back);

    run_steps(world, 7);
    ck_assert_uint_eq(tw_step_number(tw_world_context(world)), 7);
    end(world, NULL);
}
END_TEST

START_TEST(a_world_that_cannot_be_kept_says_so_once_and_runs_on)
{
    tw_world *world = new_world();
    tw_context *tw = tw_world_context(world);

    register_note(tw, 0, 0);
    ok(tw_keep_steps(tw, KEPT));
    tw_spawn_with(tw, tw_default(Note));
    ok(tw_world_start(world));
    run_steps(world, 3);

    const char *complaint = strstr(logged, "cannot keep steps for a rewind: component \"Note\"");
    ck_assert(complaint && !strstr(complaint + 1, "cannot keep"));
    refused(tw, tw_rewind(tw, 2), "not kept");
    end(world, NULL);
}
END_TEST

TCase *rollback_tests(void)
{
    TCase *tests = tcase_create("rollback");

    tcase_add_test(tests, late_inputs_end_on_the_checksum_of_timely_ones);
    tcase_add_test(tests, a_rewind_without_a_correction_changes_nothing_however_the_ticks_fell);
    tcase_add_test(tests, a_wrong_guess_is_replaced_or_cancelled);
    tcase_add_test(tests, only_the_last_steps_are_kept);
    tcase_add_test(tests, a_step_that_a_waiting_rewind_needs_outlasts_a_long_tick);
    tcase_add_test(tests, a_step_back_stays_there_and_keeps_the_pause);
    tcase_add_test(tests, a_rewind_does_not_finish_a_tick_that_a_step_back_cut_short);
    tcase_add_test(tests, a_step_back_does_not_join_a_waiting_rewind);
    tcase_add_test(tests, a_world_that_cannot_be_kept_says_so_once_and_runs_on);
    return tests;
}
