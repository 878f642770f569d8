/* When transform places things, and when it leaves them alone. */
#include "plugins/helpers.h"

#include <math.h>
#include <string.h>
#include <tickwell/plugins/spawner.h>
#include <tickwell/plugins/transform.h>

static float x_of(tw_context *tw, tw_entity entity)
{
    return tw_get(tw, entity, Position)->x;
}

static tw_entity ship_at(tw_context *tw, float x)
{
    return tw_spawn_with(tw, tw_value(Position, &(Position){x, 0}));
}

static tw_entity child_of(tw_context *tw, tw_entity parent, float x, bool has_position)
{
    const tw_entity child = tw_spawn_with(tw, tw_value(LocalPosition, &(LocalPosition){x, 0}));

    if (has_position)
        tw_add(tw, child, Position, NULL);
    tw_set_parent(tw, child, parent);
    return child;
}

/* The bits of `_i` say which of the three bring a Position, and so in which pass they arrive. */
START_TEST(a_new_tree_is_in_place_when_its_submission_ends)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = start(world);
    const tw_entity flag = child_of(tw, tw_null(), 4, _i & 1);
    const tw_entity mast = child_of(tw, tw_null(), 2, _i & 2);
    const tw_entity deck = child_of(tw, ship_at(tw, 10), 1, _i & 4);

    tw_set_parent(tw, flag, mast);
    tw_set_parent(tw, mast, deck);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_float_eq(x_of(tw, deck), 11);
    ck_assert_float_eq(x_of(tw, mast), 13);
    ck_assert_float_eq(x_of(tw, flag), 17);
    finish(world);
}
END_TEST

START_TEST(a_chain_that_arrives_children_first_is_placed_in_one_submission)
{
    enum { DEPTH = 50000 };
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = start(world);
    const tw_entity leaf = child_of(tw, tw_null(), 1, true);

    for (tw_entity last = leaf; last.index < DEPTH;) {
        const tw_entity parent = child_of(tw, tw_null(), 1, true);

        tw_set_parent(tw, last, parent);
        last = parent;
    }
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_float_eq(x_of(tw, leaf), (float)tw_entity_count(tw));
    finish(world);
}
END_TEST

static int batches;
static float last_x;

static void watch(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    batches++;
    last_x = tw_read(batch, Position)->x;
}

START_TEST(other_observers_find_a_new_child_in_its_place)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = tw_world_context(world);

    tw_observe(tw, TW_ADDED, "LocalPosition, Position", watch);
    start(world);
    child_of(tw, ship_at(tw, 10), 5, true);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_float_eq(last_x, 15);
    finish(world);
}
END_TEST

START_TEST(still_things_are_not_marked_as_changed)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = tw_world_context(world);

    tw_system(tw, "watch", TW_RENDER, "changed Position, LocalPosition", watch);
    start(world);

    const tw_entity ship = ship_at(tw, 10);
    child_of(tw, ship, 5, true);
    child_of(tw, tw_null(), NAN, true);
    step(world, 1);
    batches = 0;
    step(world, 5);
    ck_assert_int_eq(batches, 0);
    tw_edit(tw, ship, Position)->x = 20;
    step(world, 5);
    ck_assert_int_eq(batches, 1);
    ck_assert_float_eq(last_x, 25);
    finish(world);
}
END_TEST

static tw_world *world_with_switches(void)
{
    tw_world *world = WORLD_WITH("transform");

    tw_component_with(tw_world_context(world), Position, TW_ENABLEABLE);
    tw_component_with(tw_world_context(world), LocalPosition, TW_ENABLEABLE);
    return world;
}

/* At the root, and below it. */
START_TEST(what_has_its_local_position_off_is_moved_by_hand_and_its_children_follow)
{
    tw_world *world = world_with_switches();
    tw_context *tw = start(world);
    const tw_entity boat = child_of(tw, _i ? child_of(tw, tw_null(), 0, true) : tw_null(), 1, true);
    const tw_entity oar = child_of(tw, boat, 5, true);

    step(world, 1);
    tw_enable(tw, boat, LocalPosition, false);
    tw_edit(tw, boat, Position)->x = 100;
    step(world, 1);
    ck_assert_float_eq(x_of(tw, boat), 100);
    ck_assert_float_eq(x_of(tw, oar), 105);
    tw_enable(tw, boat, LocalPosition, true);
    step(world, 1);
    ck_assert_float_eq(x_of(tw, oar), 6);
    finish(world);
}
END_TEST

START_TEST(a_root_with_its_position_off_still_passes_its_place_on)
{
    tw_world *world = world_with_switches();
    tw_context *tw = start(world);
    const tw_entity boat = child_of(tw, tw_null(), 1, true);
    const tw_entity oar = child_of(tw, boat, 5, true);

    step(world, 1);
    tw_enable(tw, boat, Position, false);
    tw_edit(tw, boat, LocalPosition)->x = 30;
    step(world, 1);
    ck_assert_float_eq(x_of(tw, oar), 35);
    finish(world);
}
END_TEST

START_TEST(a_child_spawners_first_burst_comes_from_its_place_in_either_order_of_plugins)
{
    static const char scene[] = "{\"prefabs\": {\"spark\": {\"components\": {\"Position\": {}, "
                                "\"Velocity\": {}}}}, \"entities\": {}}";
    tw_world *world = _i ? WORLD_WITH("spawner", "transform") : WORLD_WITH("transform", "spawner");
    tw_context *tw = start(world);
    tw_entity spark;

    ck_assert_int_eq(tw_load_scene_text(tw, "sparks", scene, strlen(scene), NULL), TW_OK);
    tw_add(tw, child_of(tw, ship_at(tw, 10), 5, false), Spawner,
           &(Spawner){.prefab = "spark", .due = 1});
    step(world, 1);
    ck_assert_uint_eq(tw_find_all(tw, "Velocity", &spark, 1), 1);
    ck_assert_float_eq(x_of(tw, spark), 15);
    finish(world);
}
END_TEST

/* Among many still children, so that only what has moved is placed. */
START_TEST(whatever_puts_one_child_out_of_place_is_put_right_in_the_next_step)
{
    tw_world *world = WORLD_WITH("transform");
    tw_context *tw = start(world);
    const tw_entity harbour = ship_at(tw, 1000);
    const tw_entity ship = ship_at(tw, 10);
    const tw_entity mast = child_of(tw, ship, 2, true);
    const tw_entity flag = child_of(tw, mast, 4, true);
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    for (int i = 0; i < 40; i++)
        child_of(tw, harbour, 1, true);
    step(world, 2);
    tw_edit(tw, ship, Position)->x = 20;
    tw_edit(tw, flag, LocalPosition)->x = 5;
    step(world, 1);
    ck_assert_float_eq(x_of(tw, flag), 27);
    tw_edit(tw, mast, Position)->x = -1;
    step(world, 1);
    ck_assert_float_eq(x_of(tw, mast), 22);
    ck_assert_float_eq(x_of(tw, flag), 27);
    tw_remove(tw, ship, Position);
    step(world, 1);
    ck_assert_float_eq(x_of(tw, flag), 7);
    tw_set_parent(tw, mast, harbour);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    ck_assert_int_eq(tw_take_snapshot(tw, snapshot, 0), TW_OK);
    for (int round = 0; round < 2; round++) {
        step(world, 1);
        ck_assert_float_eq(x_of(tw, flag), 1007);
        ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    }
    finish(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transform");
    TCase *all = tcase_create("all");

    tcase_add_loop_test(all, a_new_tree_is_in_place_when_its_submission_ends, 0, 8);
    tcase_add_test(all, a_chain_that_arrives_children_first_is_placed_in_one_submission);
    tcase_add_test(all, other_observers_find_a_new_child_in_its_place);
    tcase_add_test(all, still_things_are_not_marked_as_changed);
    tcase_add_loop_test(
        all, what_has_its_local_position_off_is_moved_by_hand_and_its_children_follow, 0, 2);
    tcase_add_test(all, a_root_with_its_position_off_still_passes_its_place_on);
    tcase_add_loop_test(
        all, a_child_spawners_first_burst_comes_from_its_place_in_either_order_of_plugins, 0, 2);
    tcase_add_test(all, whatever_puts_one_child_out_of_place_is_put_right_in_the_next_step);
    suite_add_tcase(suite, all);
    return suite;
}
