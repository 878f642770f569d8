/* Changes that a `changed` term must not miss: behind a switch, and during the system's own run. */
#include "lifecycle/fixture.h"

TW_SIGNAL(Nudge, "nudge");

static tw_entity lamp;

static void light_lamp(void)
{
    start();
    lamp = tw_spawn_with(host, tw_value(Value, &(Value){1}), tw_default(Light));
    step();
    take_trace();
}

/* The next step shows this, and the one after it nothing. */
static void expect_once(const char *text)
{
    step();
    expect_trace(text);
    step();
    expect_trace("");
}

static const struct {
    const char *terms;
    bool shown_when;
} switched[] = {{"changed Value, Light", true},
                {"changed Value, Light | Enemy", true},
                {"changed Value, changed Light", true},
                {"changed Value, !Light", false}};
enum { SWITCHED = sizeof switched / sizeof *switched };

static void write_hidden_lamp(int which)
{
    tw_system(host, "detect", TW_FIXED, switched[which].terms, record_enter);
    light_lamp();
    tw_enable(host, lamp, Light, !switched[which].shown_when);
    tw_set(host, lamp, Value, &(Value){2});
    expect_once("");
}

START_TEST(a_write_behind_a_switch_is_seen_when_the_entity_matches_again)
{
    write_hidden_lamp(_i);
    tw_enable(host, lamp, Light, switched[_i].shown_when);
    expect_once("enter:2");
}
END_TEST

START_TEST(a_snapshot_keeps_what_a_switch_has_revealed)
{
    const int which = _i % SWITCHED;
    const uint32_t form = _i < SWITCHED ? 0 : TW_PORTABLE;

    write_hidden_lamp(which);

    tw_snapshot *unseen = tw_snapshot_new(host);
    tw_snapshot *seen = tw_snapshot_new(host);
    tw_enable(host, lamp, Light, switched[which].shown_when);
    ck_assert_int_eq(tw_take_snapshot(host, unseen, form), TW_OK);
    expect_once("enter:2");
    ck_assert_int_eq(tw_take_snapshot(host, seen, form), TW_OK);
    tw_enable(host, lamp, Light, !switched[which].shown_when);
    tw_enable(host, lamp, Light, switched[which].shown_when);
    ck_assert_int_eq(tw_restore_snapshot(host, seen, 0), TW_OK);
    expect_once("");
    ck_assert_int_eq(tw_restore_snapshot(host, unseen, 0), TW_OK);
    expect_once("enter:2");
}
END_TEST

START_TEST(a_switch_that_reveals_nothing_is_no_change)
{
    tw_system(host, "needs", TW_FIXED, "changed Value, Light", record_enter);
    tw_system(host, "allows", TW_FIXED, "changed Value, ?Light", record_exit);
    tw_system(host, "ignores", TW_FIXED, "changed Value", record_exit);
    light_lamp();

    const tw_entity other = tw_spawn_with(host, tw_value(Value, &(Value){7}), tw_default(Light));
    step();
    take_trace();
    tw_enable(host, lamp, Light, true);
    tw_set(host, lamp, Light, &(Light){9});
    tw_enable(host, other, Light, false);
    expect_once("");
    tw_enable(host, other, Light, true);
    expect_once("enter:1 enter:7");
}
END_TEST

static void switch_on(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_enable(tw, batch->entities[i], Light, true);
}

START_TEST(a_switch_in_a_parallel_job_reveals_too)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "relight", .run = switch_on,
                                     .query = "?mut Light", .flags = TW_PARALLEL | TW_DISABLED));
    write_hidden_lamp(0);
    tw_enable_system(host, "relight", true);
    expect_once("enter:2");
}
END_TEST

static void (*deed)(tw_context *tw);

static void do_deed_once(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (deed)
        deed(tw);
    deed = NULL;
}

static void write_lamp(tw_context *tw)
{
    tw_set(tw, lamp, Value, &(Value){2});
}

static void on_nudge(tw_context *tw, const tw_events *events TW_UNUSED)
{
    write_lamp(tw);
}

static void on_enemy(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    write_lamp(tw);
}

static void emit(tw_context *tw)
{
    tw_emit(tw, Nudge, NULL);
}

static void emit_and_then_write(tw_context *tw)
{
    emit(tw);
    write_lamp(tw);
}

static void set_off_an_observer(tw_context *tw)
{
    tw_spawn_with(tw, tw_default(Enemy));
    tw_submit(tw);
}

static void submit_a_value(tw_context *tw)
{
    tw_add(tw, lamp, Value, &(Value){2});
    tw_submit(tw);
}

static void submit_an_arrival(tw_context *tw)
{
    tw_spawn_with(tw, tw_value(Value, &(Value){2}));
    tw_submit(tw);
}

static void end_a_run_with(void (*last_deed)(tw_context *tw))
{
    tw_on(host, Nudge, on_nudge);
    tw_observe(host, TW_ADDED, "Enemy", on_enemy);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "detect", .query = "changed Value",
                                     .run = record_enter, .end = do_deed_once));
    light_lamp();
    deed = last_deed;
    step();
    expect_trace("");
}

static void (*const deeds[])(tw_context *tw) = {emit, emit_and_then_write, set_off_an_observer,
                                                submit_a_value, submit_an_arrival};

START_TEST(a_system_sees_the_changes_that_it_set_off)
{
    end_a_run_with(deeds[_i]);
    expect_once("enter:2");
}
END_TEST

START_TEST(a_system_does_not_see_its_own_writes)
{
    end_a_run_with(write_lamp);
    expect_once("");
}
END_TEST

static void rewrite(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write(batch, Value)->n++;
}

START_TEST(a_batchs_writes_are_the_systems_own_in_jobs_too)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "rewrite", .run = rewrite,
                                     .query = "changed mut Value", .flags = _i ? TW_PARALLEL : 0));
    light_lamp();
    expect_once("");
    ck_assert_int_eq(tw_get(host, lamp, Value)->n, 2);
}
END_TEST

TCase *changed_cases(void)
{
    TCase *cases = world_case("changed");

    tcase_add_loop_test(cases, a_write_behind_a_switch_is_seen_when_the_entity_matches_again, 0,
                        SWITCHED);
    tcase_add_loop_test(cases, a_snapshot_keeps_what_a_switch_has_revealed, 0, 2 * SWITCHED);
    tcase_add_test(cases, a_switch_that_reveals_nothing_is_no_change);
    tcase_add_test(cases, a_switch_in_a_parallel_job_reveals_too);
    tcase_add_loop_test(cases, a_system_sees_the_changes_that_it_set_off, 0,
                        sizeof deeds / sizeof *deeds);
    tcase_add_test(cases, a_system_does_not_see_its_own_writes);
    tcase_add_loop_test(cases, a_batchs_writes_are_the_systems_own_in_jobs_too, 0, 2);
    return cases;
}
