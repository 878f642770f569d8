/* Shared names, and what a dying entity still knows. */
#include "lifecycle/fixture.h"

static tw_entity ship, sailor;

static tw_entity spawn_named(const char *name, tw_entity parent)
{
    const tw_entity entity = spawn_value(1);

    tw_set_name(host, entity, name);
    tw_set_parent(host, entity, parent);
    return entity;
}

START_TEST(all_holders_of_a_name_are_found_in_the_order_of_their_naming)
{
    tw_entity found[3] = {0};

    start();
    const tw_entity renamed = spawn_named("carp", tw_null());
    const tw_entity first = spawn_named("pike", tw_null());
    const tw_entity second = spawn_named("pike", tw_null());

    tw_set_name(host, renamed, "pike");
    ck_assert_uint_eq(tw_find_named(host, "pike", NULL, 0), 3);
    ck_assert_uint_eq(tw_find_named(host, "pike", found, 2), 3);
    ck_assert(tw_same(found[0], first) && tw_same(found[1], second) && tw_is_null(found[2]));
    tw_destroy(host, first);
    submit();
    ck_assert_uint_eq(tw_find_named(host, "pike", found, 3), 2);
    ck_assert(tw_same(found[0], second) && tw_same(found[1], renamed));
    ck_assert_uint_eq(tw_find_named(host, "carp", found, 3), 0);
    ck_assert_uint_eq(tw_find_named(host, NULL, found, 3), 0);
}
END_TEST

static void trace_lineage(tw_context *tw, tw_entity entity)
{
    for (; !tw_is_null(entity); entity = tw_parent(tw, entity))
        trace("%s", tw_name(tw, entity) ? tw_name(tw, entity) : "nobody");
}

static void trace_the_sailor(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace_lineage(tw, sailor);
}

static void sink_with_a_sailor(void)
{
    start();
    ship = spawn_named("Heron", tw_null());
    sailor = spawn_named("Ann", ship);
    tw_add_tag(host, sailor, Enemy);
    submit();
    tw_destroy(host, ship);
}

START_TEST(a_dying_child_knows_its_name_and_parent_until_the_submission_ends)
{
    tw_observe(host, TW_REMOVED, "Enemy", trace_the_sailor);
    sink_with_a_sailor();
    if (_i)
        tw_add(host, sailor, Slot, NULL); /* it leaves a tombstone */
    submit();
    expect_trace("Ann Heron");
    trace_lineage(host, sailor);
    expect_trace("nobody");
}
END_TEST

static void hook_lineage(tw_context *tw, tw_entity entity, const void *value TW_UNUSED,
                         const tw_origin *origin TW_UNUSED)
{
    trace_lineage(tw, entity);
}

START_TEST(a_debug_hook_can_ask_too)
{
    tw_debug_hook_type(host, TW_REMOVED, TW_TYPE_OF(Enemy), hook_lineage);
    sink_with_a_sailor();
    submit();
    expect_trace("Ann Heron");
}
END_TEST

/* Renames the last live "Ann", and lets others live and die in the freed slots. */
static void reuse_everything(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_entity ghosts[2];

    tw_set_name(tw, tw_find(tw, "Ann"), "Bea");
    ck_assert(tw_is_null(tw_find(tw, "Ann")));
    tw_spawn_many(tw, 2, ghosts, tw_default(Ghost));
    ck_assert(ghosts[0].index == sailor.index || ghosts[1].index == sailor.index);
    tw_set_name(tw, ghosts[0], "Boo");
    tw_set_parent(tw, ghosts[1], ghosts[0]);
    tw_destroy(tw, ghosts[0]);
    tw_spawn_with(tw, tw_default(Confused));
}

START_TEST(what_the_dead_know_outlasts_a_renaming_and_the_reuse_of_their_slots)
{
    tw_observe(host, TW_REMOVED, "Enemy", reuse_everything);
    tw_observe(host, TW_ADDED, "Confused", trace_the_sailor);
    sink_with_a_sailor();
    spawn_named("Ann", tw_null());
    submit();
    expect_trace("Ann Heron");
}
END_TEST

TCase *names_cases(void)
{
    TCase *cases = world_case("names");

    tcase_add_test(cases, all_holders_of_a_name_are_found_in_the_order_of_their_naming);
    tcase_add_loop_test(cases, a_dying_child_knows_its_name_and_parent_until_the_submission_ends, 0,
                        2);
    tcase_add_test(cases, a_debug_hook_can_ask_too);
    tcase_add_test(cases, what_the_dead_know_outlasts_a_renaming_and_the_reuse_of_their_slots);
    return cases;
}
