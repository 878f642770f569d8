/* Observers of TW_MODIFIED. */
#include "watch/watched.h"

static tw_entity entities[4];

static void start_watching(const char *scope, tw_batch_fn *handler)
{
    tw_component_with(host, Value, TW_WATCHED);
    tw_component_with(host, Light, TW_WATCHED);
    tw_observe(host, TW_MODIFIED, scope, handler);
    start();
    for (int i = 0; i < 4; i++)
        entities[i] = tw_spawn_with(host, tw_value(Value, &(Value){i}), tw_default(Light));
    submit();
    expect_trace("");
}

START_TEST(only_a_net_change_is_told_with_its_old_value_in_order_of_rows)
{
    start_watching("Value", record_modified);
    tw_set(host, entities[3], Value, &(Value){30});
    tw_set(host, entities[2], Value, &(Value){2});
    tw_set(host, entities[1], Value, &(Value){10});
    tw_add(host, entities[1], Value, &(Value){1});
    tw_add(host, entities[0], Value, &(Value){5});
    submit();
    expect_trace("modified:0>5 modified:3>30");
    submit();
    expect_trace("");
}
END_TEST

START_TEST(a_change_follows_its_row_and_comes_after_the_added_events)
{
    watch(TW_ADDED, "Enemy", "added");
    start_watching("Value", record_modified);
    tw_edit(host, entities[0], Value)->n = 7;
    tw_edit(host, entities[1], Value)->n = 8;
    tw_add_tag(host, entities[0], Enemy);
    tw_destroy(host, entities[1]);
    submit();
    expect_trace("added:7 modified:0>7");
}
END_TEST

START_TEST(each_entity_in_the_scope_is_told_once_for_any_watched_component)
{
    start_watching("Value, Light, !Enemy", record_modified);
    tw_edit(host, entities[0], Light)->lux = 1;
    tw_edit(host, entities[1], Light)->lux = 1;
    tw_edit(host, entities[1], Value)->n = 9;
    tw_edit(host, entities[2], Value)->n = 9;
    tw_add_tag(host, entities[2], Enemy);
    tw_enable(host, entities[3], Light, false);
    submit();
    expect_trace("modified:0>0 modified:1>9");
}
END_TEST

static void clamp(tw_context *tw, const tw_batch *batch)
{
    record_modified(tw, batch);
    tw_write(batch, Value)[0].n = 10;
}

START_TEST(what_a_handler_writes_is_told_in_the_next_pass)
{
    start_watching("mut Value", clamp);
    tw_edit(host, entities[0], Value)->n = 99;
    submit();
    expect_trace("modified:0>99 modified:99>10");
}
END_TEST

static void count_up(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write(batch, Value)[0].n++;
}

START_TEST(a_handler_that_never_settles_is_named)
{
    start_watching("mut Value", count_up);
    tw_edit(host, entities[0], Value)->n = 99;
    tw_submit(host);
    expect_failure("circular", "modified(mut Value)");
}
END_TEST

START_TEST(the_scope_must_name_a_watched_component) /* each of 2 */
{
    if (_i)
        start();
    tw_observe(host, TW_MODIFIED, "Value", record);
    if (!_i)
        tw_world_start(world);
    expect_failure("\"Value\"", "TW_WATCHED");
}
END_TEST

START_TEST(other_batches_have_no_old_values)
{
    start_watching("Value", record_modified);
    tw_observe(host, TW_ADDED, "Value", record_modified);
    spawn_value(1);
    tw_submit(host);
    expect_failure("tw_read_old", "TW_MODIFIED");
}
END_TEST

TCase *modified_observers_cases(void)
{
    TCase *cases = world_case("modified observers");

    tcase_add_test(cases, only_a_net_change_is_told_with_its_old_value_in_order_of_rows);
    tcase_add_test(cases, a_change_follows_its_row_and_comes_after_the_added_events);
    tcase_add_test(cases, each_entity_in_the_scope_is_told_once_for_any_watched_component);
    tcase_add_test(cases, what_a_handler_writes_is_told_in_the_next_pass);
    tcase_add_test(cases, a_handler_that_never_settles_is_named);
    tcase_add_loop_test(cases, the_scope_must_name_a_watched_component, 0, 2);
    tcase_add_test(cases, other_batches_have_no_old_values);
    return cases;
}
