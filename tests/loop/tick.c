/* The order of a tick, its frame events, syncs and the clock. */
#include "fixture.h"
#include "support/allocator.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

TW_SIGNAL(Ping, "ping");

static const double one_step = 1.0 / 64;

static void note_frame_event(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note("%s", events->type->name + strlen("frame."));
}

static void add_a_system_to_each_phase(void)
{
    add_noting_system(host, "RENDER", TW_RENDER, NULL);
    add_noting_system(host, "LATE", TW_LATE, NULL);
    add_noting_system(host, "UPDATE", TW_UPDATE, NULL);
    add_noting_system(host, "FIXED", TW_FIXED, NULL);
    add_noting_system(host, "INPUT", TW_INPUT, NULL);
}

START_TEST(a_tick_runs_its_phases_and_frame_events_in_order)
{
    add_a_system_to_each_phase();
    tw_subscribe(host, "frame.*", note_frame_event);
    start();
    step();
    assert_trace("variable_update_started INPUT fixed_update_started inputs_applied FIXED "
                 "submission_started fixed_update_completed UPDATE LATE submission_started RENDER "
                 "variable_update_completed ");
}
END_TEST

START_TEST(what_is_queued_is_submitted_before_the_input_systems)
{
    add_noting_system(host, "INPUT", TW_INPUT, NULL);
    tw_subscribe(host, "frame.submission_*", note_frame_event);
    start();
    spawn_value(1);
    assert_ok(tw_world_tick(world, 0));
    assert_trace("submission_started submission_completed INPUT submission_started ");
}
END_TEST

START_TEST(submission_completed_follows_only_a_change)
{
    tw_subscribe(host, "frame.submission_*", note_frame_event);
    start();
    const tw_entity entity = spawn_value(1);
    assert_ok(tw_submit(host));
    assert_trace("submission_started submission_completed ");
    tw_remove(host, entity, Marked);
    assert_ok(tw_submit(host));
    assert_trace("submission_started ");
}
END_TEST

START_TEST(frame_events_take_priorities)
{
    add_noting_handler(TW_INPUTS_APPLIED, "c", TW_DESC(tw_subscriber_desc, .priority = 1));
    add_noting_handler(TW_INPUTS_APPLIED, "b", NULL);
    add_noting_handler(TW_INPUTS_APPLIED, "a", TW_DESC(tw_subscriber_desc, .priority = -1));
    start();
    step();
    assert_trace("a b c ");
}
END_TEST

static void note_ready(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note("ready:%d", (int)tw_payload(events, tw_ready)->reason);
}

static void note_entities(tw_context *tw, const tw_events *events)
{
    note("%s:%zu", (const char *)events->type->name, tw_entity_count(tw));
}

START_TEST(ready_stopping_and_shutdown_frame_the_run)
{
    tw_subscribe(host, TW_READY, note_ready);
    tw_subscribe(host, TW_STOPPING, note_entities);
    tw_subscribe(host, TW_SHUTDOWN, note_entities);
    ck_assert(!tw_running(host));
    assert_ok(tw_world_start(world));
    ck_assert(tw_running(host));
    spawn_value(1);
    step();
    assert_ok(tw_world_shutdown(world));
    ck_assert(!tw_running(host));
    assert_trace("ready:0 frame.stopping:1 frame.shutdown:0 ");
}
END_TEST

static void give_up(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_fail(tw, "no more fish");
}

START_TEST(a_failure_stops_the_tick_but_not_the_last_two_events)
{
    tw_system(host, "fail", TW_FIXED, NULL, give_up);
    add_a_system_to_each_phase();
    add_noting_handler(TW_VARIABLE_UPDATE_COMPLETED, "completed", NULL);
    add_noting_handler(TW_STOPPING, "stopping", NULL);
    add_noting_handler(TW_SHUTDOWN, "shutdown", NULL);
    start();
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    ck_assert(!tw_running(host));
    ck_assert_int_eq(tw_world_shutdown(world), TW_FAILED);
    assert_trace("INPUT stopping shutdown ");
}
END_TEST

static void quit(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_quit(tw);
}

START_TEST(quitting_lets_the_tick_end)
{
    tw_system(host, "quit", TW_FIXED, NULL, quit);
    add_noting_system(host, "RENDER", TW_RENDER, NULL);
    start();
    step();
    assert_trace("RENDER ");
    ck_assert(!tw_running(host));
}
END_TEST

static void spawn_and_post(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_post(tw, Ping, NULL);
    spawn_value(1);
}

static void count_and_spawn(tw_context *tw, const tw_events *events TW_UNUSED)
{
    note("ping:%zu", tw_entity_count(tw));
    spawn_value(2);
}

START_TEST(a_sync_submits_then_delivers_and_repeats)
{
    tw_system(host, "spawn", TW_FIXED, NULL, spawn_and_post);
    tw_on(host, Ping, count_and_spawn);
    tw_subscribe(host, TW_FIXED_UPDATE_COMPLETED, note_entities);
    start();
    step();
    assert_trace("ping:1 frame.fixed_update_completed:2 ");
}
END_TEST

static int echoes;

static void echo(tw_context *tw, const tw_events *events TW_UNUSED)
{
    if (--echoes > 0)
        tw_post(tw, Ping, NULL);
}

START_TEST(a_sync_may_take_exactly_the_cap_and_no_more)
{
    tw_on(host, Ping, echo);
    start();
    echoes = 10;
    tw_post(host, Ping, NULL);
    assert_ok(tw_sync(host));
    ck_assert_int_eq(echoes, 0);
    echoes = 11;
    tw_post(host, Ping, NULL);
    ck_assert_int_eq(tw_sync(host), TW_FAILED);
    assert_contains(tw_error(host), "possible circular submission");
    assert_contains(tw_error(host), "handler \"host.ping\" still posts \"ping\"");
}
END_TEST

static void note_times(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    note("%g/%g", (double)batch->dt * 64, (double)batch->alpha);
}

START_TEST(time_becomes_whole_steps_and_render_gets_the_rest)
{
    tw_system(host, "fixed", TW_FIXED, NULL, note_times);
    tw_system(host, "render", TW_RENDER, NULL, note_times);
    start();
    assert_ok(tw_world_tick(world, 0.75 * one_step));
    assert_trace("0.75/0.75 ");
    assert_ok(tw_world_tick(world, 1.5 * one_step));
    assert_trace("1/0 1/0 1.5/0.25 ");
    ck_assert_uint_eq(tw_tick_number(host), 2);
    ck_assert_uint_eq(tw_step_number(host), 2);
}
END_TEST

START_TEST(a_dt_of_one_step_gives_one_step_at_any_rate)
{
    for (int rate = 1; rate < 250; rate += 3) {
        tw_world *other = tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = rate));
        tw_context *tw = tw_world_context(other);
        bool in_step = tw_world_start(other) == TW_OK;

        for (uint64_t tick = 1; tick <= 50; tick++)
            in_step &= !tw_world_tick(other, tw_fixed_dt(tw)) && tw_step_number(tw) == tick;
        ck_assert_msg(in_step, "at rate %d", rate);
        tw_world_free(other);
    }
}
END_TEST

START_TEST(catch_up_is_capped_and_dropped_time_is_reported)
{
    start();
    assert_ok(tw_world_tick(world, 8 * one_step));
    ck_assert_str_eq(logged, "");
    assert_ok(tw_world_tick(world, 1 + 8 * one_step));
    ck_assert_uint_eq(tw_step_number(host), 16);
    ck_assert_double_eq(tw_dropped_time(host), 1);
    assert_contains(logged, "1000 ms dropped");
    assert_ok(tw_world_tick(world, 1e308));
    assert_ok(tw_world_tick(world, one_step));
    ck_assert_uint_eq(tw_step_number(host), 25);
}
END_TEST

static void note_pause(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note(tw_payload(events, tw_pause_change)->paused ? "paused" : "resumed");
}

START_TEST(a_pause_stops_only_the_fixed_steps_and_is_announced)
{
    add_a_system_to_each_phase();
    tw_subscribe(host, TW_FIXED_PAUSE_CHANGED, note_pause);
    start();
    tw_pause(host, true);
    assert_ok(tw_world_tick(world, 1));
    assert_trace("INPUT paused UPDATE LATE RENDER ");
    tw_pause(host, true);
    step();
    assert_trace("INPUT UPDATE LATE RENDER ");
    tw_pause(host, false);
    assert_ok(tw_world_tick(world, one_step));
    assert_trace("INPUT resumed FIXED UPDATE LATE RENDER ");
}
END_TEST

static void pause_clock(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_pause(tw, true);
}

START_TEST(a_pause_during_a_step_ends_the_catch_up)
{
    tw_system(host, "pause", TW_FIXED, NULL, pause_clock);
    tw_subscribe(host, TW_FIXED_PAUSE_CHANGED, note_pause);
    start();
    assert_ok(tw_world_tick(world, 5 * one_step));
    ck_assert_uint_eq(tw_step_number(host), 1);
    assert_trace("paused ");
}
END_TEST

START_TEST(a_paused_clock_can_be_stepped_once)
{
    tw_system(host, "pause", TW_INPUT, NULL, pause_clock);
    start();
    tw_single_step(host);
    step();
    ck_assert_uint_eq(tw_step_number(host), 0);
    tw_single_step(host);
    assert_ok(tw_world_tick(world, 1));
    assert_ok(tw_world_tick(world, 1));
    ck_assert_uint_eq(tw_step_number(host), 1);
    ck_assert(tw_paused(host));
}
END_TEST

START_TEST(the_scale_changes_how_often_steps_come_and_not_their_dt)
{
    tw_system(host, "fixed", TW_FIXED, NULL, note_times);
    start();
    tw_set_time_scale(host, 3);
    assert_ok(tw_world_tick(world, one_step));
    assert_trace("1/0 1/0 1/0 ");
    tw_set_time_scale(host, 0);
    assert_ok(tw_world_tick(world, 1));
    assert_trace("");
    tw_set_time_scale(host, -1);
    assert_contains(tw_error(host), "tw_set_time_scale");
    ck_assert_double_eq(tw_time_scale(host), 0);
}
END_TEST

START_TEST(an_impossible_dt_is_misuse)
{
    static const double bad[] = {-1, NAN, INFINITY};

    start();
    ck_assert_int_eq(tw_world_tick(world, bad[_i]), TW_MISUSE);
}
END_TEST

static void tick_again(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    tw_world_step(world);
}

START_TEST(a_tick_inside_a_tick_is_misuse)
{
    tw_system(host, "again", TW_FIXED, NULL, tick_again);
    start();
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(host), "system \"host.again\": tw_world_step");
}
END_TEST

START_TEST(a_tick_before_the_start_is_misuse)
{
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(host), "not started");
}
END_TEST

static void spawn_and_defer_again(tw_context *tw, void *data)
{
    note("task:%d", (int)tw_tick_number(tw));
    spawn_value(1);
    tw_defer(tw, spawn_and_defer_again, data);
}

static void defer_once(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_tick_number(tw) == 0)
        tw_defer(tw, spawn_and_defer_again, NULL);
}

START_TEST(deferred_work_waits_for_the_end_of_the_tick)
{
    tw_system(host, "defer", TW_RENDER, NULL, defer_once);
    add_noting_handler(TW_VARIABLE_UPDATE_COMPLETED, "completed", NULL);
    start();
    step();
    step();
    assert_trace("completed task:1 completed task:2 ");
    ck_assert_uint_eq(tw_entity_count(host), 1);
    ck_assert_int_eq(tw_run_mode(host), TW_MODE_RUN);
}
END_TEST

static void post_for_each(tw_context *tw, const tw_batch *batch)
{
    tw_random random = tw_random_stream(tw);

    for (size_t i = 0; i < batch->count; i++) {
        tw_write(batch, Value)[i].n = (int32_t)tw_random_below(&random, 9);
        tw_post_to(tw, batch->entities[i], Ping, NULL);
    }
}

START_TEST(a_steady_tick_allocates_nothing)
{
    tw_world_free(world);
    world = NULL;
    allocator_install(SIZE_MAX);
    make_world(TW_DESC(tw_world_desc, .seed = 1));
    tw_event(host, Ping);
    add_noting_handler("*", "", NULL);
    tw_system(host, "plain", TW_FIXED, "mut Value", post_for_each);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "jobs", .query = "mut Value",
                                     .run = post_for_each, .flags = TW_PARALLEL, .job_rows = 2));
    start();

    const tw_entity entity = spawn_value(0);
    for (int i = 0; i < 9; i++)
        spawn_value(i);
    for (int tick = 0; tick < 20; tick++) {
        if (tick == 4)
            allocator_refuse(1, true);
        tw_input(host, entity, Value, NULL);
        step();
    }
    ck_assert(!allocator_has_refused());
    allocator_refuse(0, false);
}
END_TEST

void add_tick_cases(Suite *suite)
{
    TCase *tests = add_case(suite, "tick");

    tcase_add_test(tests, a_tick_runs_its_phases_and_frame_events_in_order);
    tcase_add_test(tests, what_is_queued_is_submitted_before_the_input_systems);
    tcase_add_test(tests, submission_completed_follows_only_a_change);
    tcase_add_test(tests, frame_events_take_priorities);
    tcase_add_test(tests, ready_stopping_and_shutdown_frame_the_run);
    tcase_add_test(tests, a_failure_stops_the_tick_but_not_the_last_two_events);
    tcase_add_test(tests, quitting_lets_the_tick_end);
    tcase_add_test(tests, a_sync_submits_then_delivers_and_repeats);
    tcase_add_test(tests, a_sync_may_take_exactly_the_cap_and_no_more);
    tcase_add_test(tests, time_becomes_whole_steps_and_render_gets_the_rest);
    tcase_add_test(tests, a_dt_of_one_step_gives_one_step_at_any_rate);
    tcase_add_test(tests, catch_up_is_capped_and_dropped_time_is_reported);
    tcase_add_test(tests, a_pause_stops_only_the_fixed_steps_and_is_announced);
    tcase_add_test(tests, a_pause_during_a_step_ends_the_catch_up);
    tcase_add_test(tests, a_paused_clock_can_be_stepped_once);
    tcase_add_test(tests, the_scale_changes_how_often_steps_come_and_not_their_dt);
    tcase_add_loop_test(tests, an_impossible_dt_is_misuse, 0, 3);
    tcase_add_test(tests, a_tick_inside_a_tick_is_misuse);
    tcase_add_test(tests, a_tick_before_the_start_is_misuse);
    tcase_add_test(tests, deferred_work_waits_for_the_end_of_the_tick);
    tcase_add_test(tests, a_steady_tick_allocates_nothing);
}
