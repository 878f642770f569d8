/* Monitors: transitions that wait to be drained. */
#include "lifecycle/fixture.h"

static tw_subscription monitor;

static const char *drain(void)
{
    tw_drain(host, monitor, record_exit, record_enter, NULL);
    return take_trace();
}

static tw_entity start_with_one_drained(void)
{
    monitor = tw_monitor(host, "Value, !Hidden");
    start();
    const tw_entity entity = spawn_value(1);

    submit();
    ck_assert_str_eq(drain(), "enter:1");
    return entity;
}

static void set_hidden(tw_entity entity, bool hidden, int32_t n)
{
    if (hidden)
        tw_add_tag(host, entity, Hidden);
    else
        tw_remove(host, entity, Hidden);
    tw_add(host, entity, Value, &(Value){n});
    submit();
}

START_TEST(a_monitor_starts_with_the_existing_matches)
{
    start_with_one_drained();
    monitor = tw_monitor(host, "Value");
    ck_assert_str_eq(drain(), "enter:1");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_EXISTING);
    ck_assert_str_eq(drain(), "");
}
END_TEST

START_TEST(exits_come_before_enters)
{
    const tw_entity entity = start_with_one_drained();

    spawn_value(2);
    submit();
    tw_destroy(host, entity);
    submit();
    ck_assert_str_eq(drain(), "exit:1 enter:2");
}
END_TEST

START_TEST(an_enter_and_then_an_exit_cancel)
{
    start_with_one_drained();
    const tw_entity entity = spawn_value(2);

    spawn_value(3);
    submit();
    tw_destroy(host, entity);
    submit();
    ck_assert_str_eq(drain(), "enter:3");
}
END_TEST

START_TEST(an_exit_and_then_an_enter_report_both)
{
    const tw_entity entity = start_with_one_drained();

    set_hidden(entity, true, 2);
    set_hidden(entity, false, 3);
    ck_assert_str_eq(drain(), "exit:1 enter:3");
}
END_TEST

START_TEST(an_exit_an_enter_and_an_exit_report_the_first_exit)
{
    const tw_entity entity = start_with_one_drained();

    set_hidden(entity, true, 2);
    set_hidden(entity, false, 3);
    set_hidden(entity, true, 4);
    ck_assert_str_eq(drain(), "exit:1");
}
END_TEST

START_TEST(a_transition_keeps_the_values_and_diff_of_its_moment)
{
    const tw_entity entity = start_with_one_drained();

    set_hidden(entity, true, 2);
    ck_assert_str_eq(drain(), "exit:1");
    ck_assert(last_batch.arrived == 2 && last_batch.left == 0);
    set_hidden(entity, false, 3);
    tw_set(host, entity, Value, &(Value){4});
    ck_assert_str_eq(drain(), "enter:3");
    ck_assert(last_batch.arrived == 0 && last_batch.left == 2);
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_CHANGE);
}
END_TEST

static void overwrite(tw_context *tw, const tw_batch *batch)
{
    tw_set(tw, batch->entities[0], Value, &(Value){99});
}

START_TEST(a_monitor_takes_its_copy_before_any_handler_runs)
{
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Value",
                                       .handler = overwrite, .priority = INT32_MIN));
    ck_assert_int_eq(tw_get(host, start_with_one_drained(), Value)->n, 99);
}
END_TEST

START_TEST(a_null_handler_discards_its_side)
{
    tw_destroy(host, start_with_one_drained());
    spawn_value(2);
    submit();
    tw_drain(host, monitor, NULL, record, (char[]){"data"});
    ck_assert_str_eq(drain(), "data:2");
}
END_TEST

START_TEST(a_disposed_monitor_hands_over_nothing)
{
    tw_destroy(host, start_with_one_drained());
    submit();
    tw_dispose(host, monitor);
    ck_assert_str_eq(drain(), "");
}
END_TEST

static void drain_inside(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_drain(tw, monitor, record_exit, record_enter, NULL);
}

START_TEST(draining_from_an_observer_is_misuse)
{
    start_with_one_drained();
    tw_observe(host, TW_ADDED, "Value", drain_inside);
    spawn_value(2);
    ck_assert_int_ne(tw_submit(host), TW_OK);
    expect_failure("tw_drain");
}
END_TEST

static int64_t tally;

static void subtract(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++)
        tally -= tw_read(batch, Value)[row].n;
}

static void accumulate(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t row = 0; row < batch->count; row++)
        tally += tw_read(batch, Value)[row].n;
}

static void keep_tally(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_drain(tw, monitor, subtract, accumulate, NULL);
}

START_TEST(a_monitor_drained_every_100th_step_loses_nothing)
{
    tw_entity ring[150] = {{0}};

    monitor = tw_monitor(host, "Value");
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "tally", .run = keep_tally, .every = 100));
    start();
    for (int32_t n = 0; n < 1000; n++) {
        tw_destroy(host, ring[n % 150]);
        ring[n % 150] = spawn_value(n);
        step();
    }
    for (int rest = 0; rest < 100; rest++)
        step();
    ck_assert_int_eq(tally, 150 * (850 + 999) / 2);
}
END_TEST

static void monitor_then_overwrite(tw_context *tw, const tw_batch *batch)
{
    monitor = tw_monitor(tw, "Value");
    overwrite(tw, batch);
}

START_TEST(a_monitor_made_during_a_pass_starts_with_the_values_of_that_moment)
{
    tw_observe(host, TW_ADDED, "Value", monitor_then_overwrite);
    start();
    spawn_value(1);
    submit();
    ck_assert_str_eq(drain(), "enter:1");
}
END_TEST

static void trace_first_item(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    size_t count;

    trace("%d", tw_read_buffer(batch, 0, Item, &count)[0].code);
}

static void refill(tw_context *tw, const tw_batch *batch)
{
    tw_resize_buffer(tw, batch->entities[0], Item, 0);
    tw_append(tw, batch->entities[0], Item, &(Item){3});
}

START_TEST(a_transition_keeps_the_items_that_a_buffer_had)
{
    size_t count;

    monitor = tw_monitor(host, "Item");
    tw_observe(host, TW_REMOVED, "!Hidden", refill);
    tw_observe(host, TW_REMOVED, "!Hidden", trace_first_item);
    start();
    const tw_entity entity = tw_spawn_with(host, tw_default(Item));

    tw_append(host, entity, Item, &(Item){1});
    submit();
    tw_edit_buffer(host, entity, Item, &count)[0].code = 2;
    tw_add_tag(host, entity, Hidden);
    submit();
    tw_drain(host, monitor, NULL, trace_first_item, NULL);
    expect_trace("2 1");
}
END_TEST

TCase *monitors_cases(void)
{
    TCase *cases = world_case("monitors");

    tcase_add_test(cases, a_monitor_starts_with_the_existing_matches);
    tcase_add_test(cases, exits_come_before_enters);
    tcase_add_test(cases, an_enter_and_then_an_exit_cancel);
    tcase_add_test(cases, an_exit_and_then_an_enter_report_both);
    tcase_add_test(cases, an_exit_an_enter_and_an_exit_report_the_first_exit);
    tcase_add_test(cases, a_transition_keeps_the_values_and_diff_of_its_moment);
    tcase_add_test(cases, a_monitor_takes_its_copy_before_any_handler_runs);
    tcase_add_test(cases, a_null_handler_discards_its_side);
    tcase_add_test(cases, a_disposed_monitor_hands_over_nothing);
    tcase_add_test(cases, draining_from_an_observer_is_misuse);
    tcase_add_test(cases, a_monitor_drained_every_100th_step_loses_nothing);
    tcase_add_test(cases, a_monitor_made_during_a_pass_starts_with_the_values_of_that_moment);
    tcase_add_test(cases, a_transition_keeps_the_items_that_a_buffer_had);
    return cases;
}
