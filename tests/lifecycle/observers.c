/* Added, removed and moved: scopes, what a batch shows, order and disposal. */
#include "lifecycle/fixture.h"

static tw_subscription subscriptions[3];
static tw_entity bystander;

static tw_entity start_with_one(void)
{
    start();
    const tw_entity entity = spawn_value(1);

    submit();
    return entity;
}

START_TEST(a_scope_of_two_tags_sees_added_moved_removed_and_added_again)
{
    watch_all("Enemy, Ghost");
    start();
    const tw_entity entity = tw_spawn_with(host, tw_default(Enemy));

    submit();
    expect_trace("");
    tw_add_tag(host, entity, Ghost);
    submit();
    expect_trace("added");
    tw_add_tag(host, entity, Confused);
    submit();
    expect_trace("moved");
    tw_remove(host, entity, Enemy);
    submit();
    expect_trace("removed");
    tw_add_tag(host, entity, Enemy);
    tw_remove(host, entity, Confused);
    submit();
    expect_trace("added");
}
END_TEST

START_TEST(gaining_an_excluded_tag_is_removed_and_destroying_a_hidden_entity_is_nothing)
{
    const tw_entity entity = start_with_one();

    watch_all("Value, !Hidden");
    tw_add_tag(host, entity, Hidden);
    submit();
    expect_trace("removed:1");
    tw_remove(host, entity, Hidden);
    submit();
    expect_trace("added:1");
    tw_add_tag(host, entity, Hidden);
    submit();
    expect_trace("removed:1");
    tw_destroy(host, entity);
    submit();
    expect_trace("");
}
END_TEST

START_TEST(an_exact_scope_matches_one_archetype)
{
    const tw_entity entity = start_with_one();

    watch_with(TW_ADDED, "Enemy, Value", "added", 0, TW_EXACT);
    watch_with(TW_REMOVED, "Value, Enemy", "removed", 0, TW_EXACT);
    tw_spawn_with(host, tw_default(Value), tw_default(Enemy), tw_default(Ghost));
    tw_add_tag(host, entity, Enemy);
    submit();
    tw_add_tag(host, entity, Ghost);
    submit();
    expect_trace("added:1 removed:1");
}
END_TEST

START_TEST(the_empty_scope_sees_even_an_entity_without_components)
{
    start();
    watch_all("");
    const tw_entity entity = tw_spawn(host);

    submit();
    tw_destroy(host, entity);
    submit();
    expect_trace("added removed");
}
END_TEST

START_TEST(a_spawn_and_its_adds_are_one_added_event_with_the_given_values)
{
    start();
    watch_all(NULL);
    const tw_entity entity = tw_spawn(host);

    tw_add(host, entity, Value, &(Value){4});
    submit();
    expect_trace("added:4");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_SPAWN);
    ck_assert_ptr_null(last_batch.before);
    ck_assert_ptr_eq(last_batch.after, tw_archetype_of(host, entity));
}
END_TEST

START_TEST(removed_shows_old_values_and_moved_shows_new_ones_with_both_archetypes)
{
    const tw_entity entity = start_with_one();
    const tw_archetype *before = tw_archetype_of(host, entity);

    watch(TW_REMOVED, "!Enemy", "removed");
    watch(TW_MOVED, "Value", "moved");
    tw_add(host, entity, Value, &(Value){2});
    tw_add_tag(host, entity, Enemy);
    submit();
    expect_trace("removed:1 moved:2");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_CHANGE);
    ck_assert_ptr_eq(last_batch.before, before);
    ck_assert_ptr_eq(last_batch.after, tw_archetype_of(host, entity));
}
END_TEST

START_TEST(handlers_get_contiguous_batches)
{
    start();
    watch_all("Enemy");
    tw_spawn_many(host, 50, NULL, tw_default(Enemy));
    submit();
    ck_assert_uint_eq(last_batch.count, 50);
    tw_destroy_all(host, tw_query_new(host, "Enemy"));
    submit();
    ck_assert_uint_eq(last_batch.count, 50);
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_DESTROY);
}
END_TEST

static void trace_diff(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    trace("%d%d%d%d", tw_arrived(batch, Hidden), tw_left(batch, Hidden), tw_arrived(batch, Value),
          tw_left(batch, Value));
}

START_TEST(the_diff_says_which_terms_arrived_or_left)
{
    const tw_entity entity = start_with_one();

    watch(TW_REMOVED, "?Mass, Value, !Hidden", "removed");
    tw_observe(host, TW_REMOVED, "Value, !Hidden", trace_diff);
    tw_remove(host, entity, Value);
    tw_add_tag(host, entity, Hidden);
    submit();
    expect_trace("removed:1 1001");
    ck_assert_uint_eq(last_batch.left, 2);
    ck_assert_uint_eq(last_batch.arrived, 4);
}
END_TEST

static void read_by_id(tw_context *tw, const tw_batch *batch)
{
    trace("%d", *(const int32_t *)tw_read_id(batch, tw_find_id(tw, "Value")));
    trace("%s", tw_read(batch, Mass) ? "mass" : "null");
}

START_TEST(a_removed_batch_reads_by_id_and_gives_null_for_what_it_lacks)
{
    tw_observe(host, TW_REMOVED, NULL, read_by_id);
    tw_destroy(host, start_with_one());
    submit();
    expect_trace("1 null");
}
END_TEST

static void trace_life(tw_context *tw, const tw_batch *batch)
{
    trace("alive:%d exists:%d", tw_alive(tw, batch->entities[0]),
          tw_exists(tw, batch->entities[0]));
}

START_TEST(in_its_callback_a_destroyed_entity_exists_only_as_a_tombstone)
{
    tw_observe(host, TW_REMOVED, NULL, trace_life);
    tw_destroy(host, start_with_one());
    const tw_entity tenant = tw_spawn_with(host, tw_default(Slot));

    submit();
    expect_trace("alive:0 exists:0");
    tw_destroy(host, tenant);
    submit();
    expect_trace("alive:0 exists:1");
}
END_TEST

static void spawn_replacement(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%s", tw_is_null(tw_spawn(tw)) ? "dropped" : "spawned");
}

START_TEST(shutdown_removes_with_its_own_cause_and_drops_new_spawns)
{
    start_with_one();
    watch_all("Value");
    tw_observe(host, TW_REMOVED, "Value", spawn_replacement);
    tw_world_shutdown(world);
    expect_trace("removed:1 dropped");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_SHUTDOWN);
}
END_TEST

static void trace_census(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("enemies:%zu", tw_find_all(tw, "Enemy", NULL, 0));
}

static void spawn_latecomers(tw_context *tw, const tw_events *events TW_UNUSED)
{
    spawn_value(2);
    tw_spawn_with(tw, tw_value(Value, &(Value){3}), tw_default(Slot));
}

START_TEST(a_spawn_that_is_still_queued_does_not_outlive_the_shutdown)
{
    start_with_one();
    watch_all("Value");
    watch(TW_ADDED, "Slot, Destroyed", "tombstone");
    tw_subscribe(host, TW_STOPPING, spawn_latecomers);
    tw_world_shutdown(world);
    expect_trace("removed:1 tombstone");
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

static void leave_a_ghost(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_add_tag(tw, tw_spawn(tw), Ghost);
}

START_TEST(adding_to_a_spawn_that_the_shutdown_drops_does_not_fail_a_strict_run)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    start_with_one();
    tw_observe(host, TW_REMOVED, "Value", leave_a_ghost);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
}
END_TEST

START_TEST(all_changes_are_applied_then_come_removed_moved_and_added)
{
    const tw_entity moving = start_with_one();
    const tw_entity dying = spawn_value(2);

    submit();
    watch_with(TW_ADDED, "Value", "added", -9, 0);
    watch(TW_MOVED, "Value", "moved");
    watch_with(TW_REMOVED, "Value", "removed", 9, 0);
    tw_observe(host, TW_REMOVED, "Value", trace_census);
    tw_add_tag(host, spawn_value(3), Enemy);
    tw_add_tag(host, moving, Enemy);
    tw_destroy(host, dying);
    submit();
    expect_trace("enemies:2 removed:2 moved:1 added:3");
}
END_TEST

START_TEST(priority_orders_handlers_across_archetypes_and_ties_go_by_subscription)
{
    watch_with(TW_ADDED, NULL, "high", INT32_MAX, 0);
    watch(TW_ADDED, NULL, "first");
    watch(TW_ADDED, NULL, "second");
    watch_with(TW_ADDED, NULL, "low", INT32_MIN, 0);
    start();
    tw_spawn_with(host, tw_default(Enemy));
    tw_spawn_with(host, tw_default(Ghost));
    submit();
    expect_trace("low low first first second second high high");
}
END_TEST

START_TEST(existing_matches_are_reported_inside_the_subscribing_call)
{
    start_with_one();
    spawn_value(2);
    watch(TW_ADDED, "Value", "plain");
    watch_with(TW_ADDED, "Value", "eager", 0, TW_EXISTING);
    expect_trace("eager:1");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_EXISTING);
    submit();
    expect_trace("plain:2 eager:2");
}
END_TEST

START_TEST(existing_matches_asked_for_in_init_are_reported_once_at_the_start)
{
    watch_with(TW_ADDED, "Weather | Value", "eager", 0, TW_EXISTING);
    expect_trace("");
    start();
    expect_trace("eager");
}
END_TEST

static void subscribe_more(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_dispose(tw, subscriptions[0]);
    watch_with(TW_ADDED, "Value", "plain", 5, 0);
    watch_with(TW_ADDED, "Value", "eager", 5, TW_EXISTING);
    spawn_value(2);
}

START_TEST(a_subscription_made_during_a_pass_starts_with_the_next_one)
{
    subscriptions[0] = tw_observe(host, TW_ADDED, "Value", subscribe_more);
    watch_with(TW_ADDED, "Value", "last", 9, 0);
    start_with_one();
    expect_trace("last:1 eager:1 plain:2 eager:2 last:2");
}
END_TEST

static unsigned to_dispose;

static void dispose_some(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("first");
    for (unsigned i = 0; i < 3; i++) {
        if (to_dispose & 1U << i)
            tw_dispose(tw, subscriptions[i]);
    }
}

/* Three handlers get two batches each; the first disposes those whose bit is set. */
static void deliver_and_dispose(unsigned which)
{
    to_dispose = which;
    subscriptions[0] = tw_observe(host, TW_ADDED, NULL, dispose_some);
    subscriptions[1] = watch(TW_ADDED, NULL, "second");
    subscriptions[2] = watch(TW_ADDED, NULL, "third");
    start();
    tw_spawn_with(host, tw_default(Enemy));
    tw_spawn_with(host, tw_default(Ghost));
    submit();
}

START_TEST(a_handler_disposes_itself)
{
    deliver_and_dispose(1);
    expect_trace("first second second third third");
}
END_TEST

START_TEST(a_handler_disposes_the_next_handler)
{
    deliver_and_dispose(2);
    expect_trace("first first third third");
}
END_TEST

START_TEST(a_handler_disposes_all_handlers)
{
    deliver_and_dispose(7);
    tw_spawn(host);
    submit();
    expect_trace("first");
}
END_TEST

START_TEST(disposing_twice_does_not_touch_a_later_subscription)
{
    const tw_subscription old = watch(TW_ADDED, NULL, "old");

    tw_dispose(host, old);
    watch(TW_ADDED, NULL, "new");
    tw_dispose(host, old);
    tw_dispose(host, (tw_subscription){0});
    start_with_one();
    expect_trace("new:1");
}
END_TEST

START_TEST(a_group_disposes_its_members_nested_groups_and_late_joiners)
{
    const tw_subscription group = tw_group(host);
    const tw_subscription inner = tw_gather(host, group, tw_group(host));

    tw_gather(host, group, watch(TW_ADDED, NULL, "member"));
    tw_gather(host, inner, watch(TW_ADDED, NULL, "nested"));
    tw_gather(host, tw_group(host), tw_gather(host, group, watch(TW_ADDED, NULL, "moved_out")));
    tw_dispose(host, group);
    tw_gather(host, group, watch(TW_ADDED, NULL, "late"));
    start_with_one();
    expect_trace("moved_out:1");
}
END_TEST

static void avenge(tw_context *tw, const tw_batch *batch)
{
    const int32_t sibling = tw_read(batch, Value)[0].n;

    tw_destroy(tw, bystander);
    tw_spawn_with(tw, tw_value(Value, &(Value){sibling + 10}));
}

START_TEST(a_removed_handler_reads_a_sibling_destroys_and_spawns_in_one_submission)
{
    bystander = start_with_one();
    const tw_entity enemy = tw_spawn_with(host, tw_default(Enemy), tw_value(Value, &(Value){2}));

    submit();
    tw_observe(host, TW_REMOVED, "Enemy", avenge);
    watch_all("Value");
    tw_destroy(host, enemy);
    submit();
    expect_trace("removed:2 removed:1 added:12");
}
END_TEST

static void trace_begin(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    trace("begin:%zu", batch->count);
}

static void trace_end(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    trace("end:%zu", batch->count);
}

START_TEST(a_system_has_handlers_for_its_query_and_callbacks_around_its_batches)
{
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "all", .query = "mut Value", .run = record,
                               .data = (void *)"run", .begin = trace_begin, .end = trace_end,
                               .on_added = record_enter, .on_removed = record_exit));
    const tw_entity entity = start_with_one();

    step();
    tw_destroy(host, entity);
    submit();
    expect_trace("enter:1 begin:0 run:1 end:0 exit:1");
}
END_TEST

TCase *observers_cases(void)
{
    TCase *cases = world_case("observers");

    tcase_add_test(cases, a_scope_of_two_tags_sees_added_moved_removed_and_added_again);
    tcase_add_test(cases,
                   gaining_an_excluded_tag_is_removed_and_destroying_a_hidden_entity_is_nothing);
    tcase_add_test(cases, an_exact_scope_matches_one_archetype);
    tcase_add_test(cases, the_empty_scope_sees_even_an_entity_without_components);
    tcase_add_test(cases, a_spawn_and_its_adds_are_one_added_event_with_the_given_values);
    tcase_add_test(cases, removed_shows_old_values_and_moved_shows_new_ones_with_both_archetypes);
    tcase_add_test(cases, handlers_get_contiguous_batches);
    tcase_add_test(cases, the_diff_says_which_terms_arrived_or_left);
    tcase_add_test(cases, a_removed_batch_reads_by_id_and_gives_null_for_what_it_lacks);
    tcase_add_test(cases, in_its_callback_a_destroyed_entity_exists_only_as_a_tombstone);
    tcase_add_test(cases, shutdown_removes_with_its_own_cause_and_drops_new_spawns);
    tcase_add_test(cases, a_spawn_that_is_still_queued_does_not_outlive_the_shutdown);
    tcase_add_test(cases, adding_to_a_spawn_that_the_shutdown_drops_does_not_fail_a_strict_run);
    tcase_add_test(cases, all_changes_are_applied_then_come_removed_moved_and_added);
    tcase_add_test(cases, priority_orders_handlers_across_archetypes_and_ties_go_by_subscription);
    tcase_add_test(cases, existing_matches_are_reported_inside_the_subscribing_call);
    tcase_add_test(cases, existing_matches_asked_for_in_init_are_reported_once_at_the_start);
    tcase_add_test(cases, a_subscription_made_during_a_pass_starts_with_the_next_one);
    tcase_add_test(cases, a_handler_disposes_itself);
    tcase_add_test(cases, a_handler_disposes_the_next_handler);
    tcase_add_test(cases, a_handler_disposes_all_handlers);
    tcase_add_test(cases, disposing_twice_does_not_touch_a_later_subscription);
    tcase_add_test(cases, a_group_disposes_its_members_nested_groups_and_late_joiners);
    tcase_add_test(cases, a_removed_handler_reads_a_sibling_destroys_and_spawns_in_one_submission);
    tcase_add_test(cases, a_system_has_handlers_for_its_query_and_callbacks_around_its_batches);
    return cases;
}
