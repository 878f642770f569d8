/* Cleanup components and tombstones. */
#include "lifecycle/fixture.h"

static tw_entity start_with_tenant(void)
{
    start();
    const tw_entity entity = tw_spawn_with(host, tw_value(Value, &(Value){1}),
                                           tw_value(Slot, &(Slot){7}), tw_default(Lease));

    submit();
    return entity;
}

static tw_entity start_with_tombstone(void)
{
    const tw_entity entity = start_with_tenant();

    tw_destroy(host, entity);
    submit();
    return entity;
}

START_TEST(a_tombstone_exists_is_not_alive_and_keeps_only_cleanup_components)
{
    const tw_entity entity = start_with_tombstone();

    ck_assert(tw_exists(host, entity) && !tw_alive(host, entity));
    ck_assert(tw_has(host, entity, Destroyed) && !tw_has(host, entity, Value));
    ck_assert_int_eq(tw_get(host, entity, Slot)->number, 7);
    ck_assert_uint_eq(tw_entity_count(host), 0);
}
END_TEST

START_TEST(only_queries_that_name_destroyed_match_a_tombstone)
{
    start_with_tombstone();
    ck_assert_uint_eq(count_of("") + count_of("Slot") + count_of("!Value"), 0);
    ck_assert_uint_eq(count_of("Slot, !Destroyed"), 0);
    ck_assert_uint_eq(count_of("Slot, Destroyed"), 1);
    ck_assert_uint_eq(count_of("Slot, ?Destroyed"), 1);
}
END_TEST

START_TEST(a_tombstone_leaves_ordinary_scopes_and_enters_those_that_name_destroyed)
{
    const tw_entity entity = start_with_tenant();

    watch_all("Slot");
    watch(TW_ADDED, "Slot, Destroyed", "buried");
    tw_destroy(host, entity);
    submit();
    expect_trace("removed:1 buried");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_DESTROY);
}
END_TEST

START_TEST(a_tombstone_is_freed_when_its_last_cleanup_component_goes)
{
    const tw_entity entity = start_with_tombstone();

    watch_all("Destroyed");
    watch(TW_REMOVED, NULL, "again");
    tw_remove(host, entity, Slot);
    submit();
    ck_assert(tw_exists(host, entity));
    tw_remove(host, entity, Lease);
    submit();
    ck_assert(!tw_exists(host, entity));
    expect_trace("moved removed");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_CHANGE);
    ck_assert_ptr_null(last_batch.after);
}
END_TEST

START_TEST(a_tombstone_accepts_only_the_removal_of_cleanup_components)
{
    const tw_entity entity = start_with_tombstone();
    const tw_archetype *archetype = tw_archetype_of(host, entity);

    tw_add_tag(host, entity, Enemy);
    tw_add(host, entity, Slot, &(Slot){8});
    tw_set_parent(host, entity, tw_spawn(host));
    ck_assert(!tw_destroy(host, entity));
    submit();
    ck_assert_ptr_eq(tw_archetype_of(host, entity), archetype);
    ck_assert_int_eq(tw_get(host, entity, Slot)->number, 7);
    ck_assert(tw_is_null(tw_parent(host, entity)));
}
END_TEST

START_TEST(a_cleanup_component_added_in_the_pass_of_the_destroy_counts)
{
    start();
    const tw_entity entity = spawn_value(1);

    submit();
    tw_destroy(host, entity);
    tw_add(host, entity, Slot, &(Slot){8});
    submit();
    ck_assert(!tw_alive(host, entity));
    ck_assert_int_eq(tw_get(host, entity, Slot)->number, 8);
}
END_TEST

START_TEST(cleanup_components_removed_in_the_pass_of_the_destroy_leave_no_tombstone)
{
    const tw_entity entity = start_with_tenant();

    tw_remove(host, entity, Slot);
    tw_destroy(host, entity);
    tw_remove(host, entity, Lease);
    submit();
    ck_assert(!tw_exists(host, entity));
}
END_TEST

START_TEST(a_spawn_then_a_destroy_with_a_cleanup_component_is_seen_only_as_a_tombstone)
{
    start();
    watch_all(NULL);
    watch(TW_ADDED, "Destroyed", "buried");
    tw_destroy(host, tw_spawn_with(host, tw_default(Value), tw_default(Slot)));
    submit();
    expect_trace("buried");
    ck_assert_int_eq(last_batch.cause, TW_CAUSE_DESTROY);
}
END_TEST

START_TEST(removing_a_cleanup_component_from_a_live_entity_leaves_it_alive)
{
    const tw_entity entity = start_with_tenant();

    tw_remove(host, entity, Slot);
    tw_remove(host, entity, Lease);
    submit();
    ck_assert(tw_alive(host, entity));
}
END_TEST

static void give_back(tw_context *tw, const tw_batch *batch)
{
    if (--tw_write(batch, Slot)[0].number == 0) {
        tw_remove(tw, batch->entities[0], Slot);
        tw_remove(tw, batch->entities[0], Lease);
    }
}

START_TEST(a_system_cleans_up_over_several_steps)
{
    int steps = 0;

    tw_system(host, "give_back", TW_FIXED, "mut Slot, Destroyed", give_back);
    for (const tw_entity entity = start_with_tombstone(); tw_exists(host, entity) && steps < 20;
         steps++)
        step();
    ck_assert_int_eq(steps, 7);
}
END_TEST

START_TEST(a_clone_omits_cleanup_components)
{
    const tw_entity clone = tw_clone(host, start_with_tenant());

    submit();
    ck_assert(tw_has(host, clone, Value) && !tw_has(host, clone, Slot) &&
              !tw_has(host, clone, Lease));
}
END_TEST

TCase *cleanup_cases(void)
{
    TCase *cases = world_case("cleanup");

    tcase_add_test(cases, a_tombstone_exists_is_not_alive_and_keeps_only_cleanup_components);
    tcase_add_test(cases, only_queries_that_name_destroyed_match_a_tombstone);
    tcase_add_test(cases, a_tombstone_leaves_ordinary_scopes_and_enters_those_that_name_destroyed);
    tcase_add_test(cases, a_tombstone_is_freed_when_its_last_cleanup_component_goes);
    tcase_add_test(cases, a_tombstone_accepts_only_the_removal_of_cleanup_components);
    tcase_add_test(cases, a_cleanup_component_added_in_the_pass_of_the_destroy_counts);
    tcase_add_test(cases, cleanup_components_removed_in_the_pass_of_the_destroy_leave_no_tombstone);
    tcase_add_test(cases,
                   a_spawn_then_a_destroy_with_a_cleanup_component_is_seen_only_as_a_tombstone);
    tcase_add_test(cases, removing_a_cleanup_component_from_a_live_entity_leaves_it_alive);
    tcase_add_test(cases, a_system_cleans_up_over_several_steps);
    tcase_add_test(cases, a_clone_omits_cleanup_components);
    return cases;
}
