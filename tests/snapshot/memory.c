/* Snapshots within one world. */
#include "snapshot.h"
#include "support/allocator.h"

static int starts, completions, additions, removals;
static tw_snapshot *shared;

static void count_event(tw_context *tw TW_UNUSED, const tw_events *events)
{
    ++*(int *)events->data;
}

static void count_rows(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    *(int *)batch->data += (int)batch->count;
}

static tw_world *plain_world(void)
{
    tw_world *world = new_world();

    tw_component(tw_world_context(world), Position);
    return world;
}

static tw_entity spawn_at(tw_context *tw, float x)
{
    return tw_spawn_with(tw, tw_value(Position, &(Position){x, 0}));
}

START_TEST(a_restored_world_goes_on_as_if_never_interrupted)
{
    enum { STEPS = 60, AHEAD = 7 };
    tw_world *unbroken = started_farm(0);
    tw_world *world = started_farm(0);
    tw_context *tw = tw_world_context(world);
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    for (int step = 0; step < STEPS; step++) {
        ok(tw_take_snapshot(tw, snapshot, _i ? TW_PORTABLE : 0));
        run_steps(world, step % AHEAD);
        if (step % 5 == 0)
            ok(tw_compact(tw));
        ok(tw_restore_snapshot(tw, snapshot, 0));
        run_steps(world, 1);
        run_steps(unbroken, 1);
        ck_assert_uint_eq(tw_checksum(tw), tw_checksum(tw_world_context(unbroken)));
    }
    ck_assert_uint_eq(tw_tick_number(tw), STEPS);
    ck_assert_int_gt(live_notes, 0);
    tw_world_free(world);
    tw_world_free(unbroken);
    ck_assert_int_eq(live_notes, 0);
}
END_TEST

START_TEST(freed_and_compacted_handles_are_issued_in_the_same_order)
{
    enum { COUNT = 3000 };
    static tw_entity first[COUNT], again[COUNT];
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);

    ok(tw_world_start(world));
    ok(tw_spawn_many(tw, COUNT, first, tw_default(Position)));
    ok(tw_submit(tw));
    tw_destroy_many(tw, first + 10, COUNT - 10);
    ok(tw_compact(tw));
    tw_destroy(tw, first[3]);
    ok(tw_submit(tw));

    tw_snapshot *snapshot = taken(tw, _i ? TW_PORTABLE : 0);
    ok(tw_spawn_many(tw, COUNT, first, tw_default(Position)));
    ok(tw_restore_snapshot(tw, snapshot, 0));
    ck_assert(!tw_exists(tw, first[0]) && !tw_exists(tw, first[COUNT - 1]));
    ok(tw_spawn_many(tw, COUNT, again, tw_default(Position)));
    ck_assert_mem_eq(first, again, sizeof first);
    tw_world_free(world);
}
END_TEST

START_TEST(staged_spawns_and_queued_destroys_come_back_unsubmitted)
{
    enum { COUNT = 100 };
    tw_entity staged[COUNT];
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);

    ok(tw_world_start(world));
    for (int i = 0; i < COUNT; i++)
        staged[i] = spawn_at(tw, (float)i);
    tw_destroy(tw, staged[4]);

    tw_snapshot *snapshot = taken(tw, _i ? TW_PORTABLE : 0);
    ok(tw_compact(tw));
    ok(tw_restore_snapshot(tw, snapshot, 0));
    ck_assert_uint_eq(tw_entity_count(tw), 0);
    ck_assert_float_eq(tw_get(tw, staged[COUNT - 1], Position)->x, COUNT - 1);
    ck_assert(tw_exists(tw, staged[4]) && !tw_destroy(tw, staged[4]));
    ok(tw_submit(tw));
    ck_assert_uint_eq(tw_entity_count(tw), COUNT - 1);
    tw_world_free(world);
}
END_TEST

static void remove_from_the_dead(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_remove_type(tw, (tw_entity){9, 9}, TW_TYPE_OF(Position), "barn.c:12");
}

START_TEST(a_pending_command_keeps_its_author_and_site)
{
    tw_world *world = plain_world();
    tw_world *strict = tw_world_new(
        TW_DESC(tw_world_desc, .flags = TW_STRICT, .log_level = (tw_log_level)(TW_ERROR + 1)));
    tw_context *tw = tw_world_context(world);

    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_VARIABLE_UPDATE_COMPLETED,
                                       .handler = remove_from_the_dead, .name = "reaper"));
    tw_component(tw_world_context(strict), Position);
    ok(tw_world_start(world));
    ok(tw_world_start(strict));
    run_steps(world, 1);

    tw_context *other = tw_world_context(strict);
    ok(tw_restore_snapshot(other, carried_over(tw, other), 0));
    ck_assert_int_eq(tw_world_step(strict), TW_MISUSE);
    assert_contains(tw_error(other), "reaper");
    assert_contains(tw_error(other), "barn.c:12");
    tw_world_free(world);
    tw_world_free(strict);
}
END_TEST

START_TEST(a_restore_fires_the_deserialize_events_and_no_observer)
{
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);

    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_DESERIALIZE_STARTED,
                                       .handler = count_event, .data = &starts));
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_DESERIALIZE_COMPLETED,
                                       .handler = count_event, .data = &completions));
    tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .handler = count_rows,
                                     .data = &additions));
    tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_REMOVED, .handler = count_rows,
                                     .data = &removals));
    const tw_entity entity = spawn_at(tw, 1);
    ok(tw_world_start(world));

    tw_snapshot *snapshot = taken(tw, 0);
    tw_destroy(tw, entity);
    run_steps(world, 1);
    ok(tw_restore_snapshot(tw, snapshot, 0));
    run_steps(world, 1);
    ck_assert(tw_alive(tw, entity));
    ck_assert(starts == 1 && completions == 1 && additions == 1 && removals == 1);
    refused(tw, tw_restore_snapshot(tw, tw_snapshot_new(tw), 0), "empty");
    ck_assert_int_eq(starts, 1);
    tw_world_free(world);
}
END_TEST

static void drift_and_ask(tw_context *tw, const tw_batch *batch)
{
    tw_write(batch, Position)->x += 1;
    if (tw_step_number(tw) == 1) {
        ok(tw_take_snapshot(tw, shared, 0));
        ck_assert(!tw_snapshot_step(shared, NULL));
    } else if (tw_step_number(tw) == 4) {
        ok(tw_restore_snapshot(tw, shared, 0));
        tw_snapshot_free(tw, shared);
        ck_assert_float_eq(tw_read(batch, Position)->x, 5);
    }
}

START_TEST(what_a_system_asks_for_waits_for_the_end_of_the_tick)
{
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);
    const tw_entity entity = spawn_at(tw, 0);

    shared = tw_snapshot_new(tw);
    tw_system(tw, "drift", TW_FIXED, "mut Position", drift_and_ask);
    ok(tw_world_start(world));
    run_steps(world, 5);
    ck_assert_uint_eq(tw_step_number(tw), 2);
    ck_assert_float_eq(tw_get(tw, entity, Position)->x, 2);
    tw_world_free(world);
}
END_TEST

static void take_at_once(tw_context *tw, const tw_events *events TW_UNUSED)
{
    uint64_t step = 0;

    ok(tw_take_snapshot(tw, shared, TW_PORTABLE));
    ck_assert(tw_snapshot_step(shared, &step));
    ck_assert_uint_eq(step, tw_step_number(tw) + 1);
}

START_TEST(a_snapshot_at_the_end_of_a_step_is_taken_at_once)
{
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);

    shared = tw_snapshot_new(tw);
    tw_subscribe(tw, TW_FIXED_UPDATE_COMPLETED, take_at_once);
    ok(tw_world_start(world));
    run_steps(world, 3);
    ok(tw_restore_snapshot(tw, shared, 0));
    ck_assert_uint_eq(tw_step_number(tw), 3);
    tw_world_free(world);
}
END_TEST

typedef struct Ledger {
    int listed;
    int own;
} Ledger;
TW_TYPE(Ledger, listed);

static Ledger *ledger;

static tw_status find_ledger(tw_context *tw)
{
    ledger = tw_state(tw, Ledger);
    return TW_OK;
}

START_TEST(only_listed_plugin_state_is_restored)
{
    tw_world *world = new_world();
    tw_context *tw = tw_world_context(world);

    ok(tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION,
                                          .name = "ledger", .version = "1", .init = find_ledger,
                                          .state = TW_TYPE_OF(Ledger))));
    ok(tw_world_start(world));
    *ledger = (Ledger){1, 1};

    tw_snapshot *snapshot = taken(tw, _i ? TW_PORTABLE : 0);
    *ledger = (Ledger){2, 2};
    ok(tw_restore_snapshot(tw, snapshot, 0));
    ck_assert(ledger->listed == 1 && ledger->own == 2);
    tw_world_free(world);
}
END_TEST

START_TEST(a_monitor_that_the_snapshot_lacks_starts_with_the_restored_matches)
{
    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);
    const tw_subscription old = tw_monitor(tw, "Position");

    spawn_at(tw, 1);
    spawn_at(tw, 2);
    ok(tw_world_start(world));
    tw_drain(tw, old, NULL, NULL, NULL);

    tw_snapshot *snapshot = taken(tw, 0);
    const tw_subscription young = tw_monitor(tw, "Position");
    spawn_at(tw, 3);
    ok(tw_submit(tw));
    ok(tw_restore_snapshot(tw, snapshot, 0));
    tw_drain(tw, old, count_rows, count_rows, &additions);
    ck_assert_int_eq(additions, 0);
    tw_drain(tw, young, count_rows, count_rows, &additions);
    ck_assert_int_eq(additions, 2);
    tw_world_free(world);
}
END_TEST

START_TEST(an_unloaded_scene_comes_back_with_its_prefabs)
{
    tw_world *world = started_farm(1);
    tw_context *tw = tw_world_context(world);
    tw_snapshot *snapshot = taken(tw, 0);
    tw_scene scene;

    ck_assert_uint_eq(tw_loaded_scenes(tw, &scene, 1), 1);
    ok(tw_unload_scene(tw, scene));
    ok(tw_submit(tw));
    ok(tw_restore_snapshot(tw, snapshot, 0));
    ck_assert(tw_has_prefab(tw, "calf"));
    ck_assert(tw_alive(tw, tw_scene_find(tw, scene, "tractor")));
    tw_world_free(world);
}
END_TEST

START_TEST(a_used_snapshot_is_taken_and_restored_without_allocating)
{
    allocator_install(SIZE_MAX);

    tw_world *world = plain_world();
    tw_context *tw = tw_world_context(world);
    const tw_entity parent = spawn_at(tw, 1);

    tw_monitor(tw, "Position");
    ok(tw_set_name(tw, parent, "parent"));
    tw_set_parent(tw, spawn_at(tw, 2), parent);
    ok(tw_world_start(world));
    spawn_at(tw, 3);

    tw_snapshot *snapshot = tw_snapshot_new(tw);
    for (int round = 0; round < 4; round++) {
        if (round == 2)
            allocator_refuse(1, true);
        ok(tw_take_snapshot(tw, snapshot, 0));
        ok(tw_restore_snapshot(tw, snapshot, 0));
    }
    ck_assert(!allocator_has_refused());
    allocator_refuse(0, false);
    tw_world_free(world);
}
END_TEST

START_TEST(a_restore_without_memory_changes_nothing)
{
    allocator_install(SIZE_MAX);

    tw_world *unbroken = started_farm(25);
    size_t failures = 0;

    for (tw_status status = TW_NO_MEMORY; status != TW_OK; failures++) {
        tw_world *world = started_farm(9);
        tw_context *tw = tw_world_context(world);
        tw_snapshot *snapshot = taken(tw, _i ? TW_PORTABLE : 0);

        run_steps(world, 12);
        allocator_refuse(failures + 1, false);
        status = tw_restore_snapshot(tw, snapshot, 0);
        allocator_refuse(0, false);
        ck_assert(status == TW_OK || status == TW_NO_MEMORY);
        run_steps(world, status == TW_OK ? 16 : 4);
        ck_assert_uint_eq(tw_checksum(tw), tw_checksum(tw_world_context(unbroken)));
        tw_world_free(world);
    }
    ck_assert_uint_gt(failures, 30);
    tw_world_free(unbroken);
    ck_assert_int_eq(live_notes, 0);
}
END_TEST

START_TEST(a_take_without_memory_leaves_the_snapshot_empty)
{
    allocator_install(SIZE_MAX);

    tw_world *world = started_farm(20);
    tw_context *tw = tw_world_context(world);
    const int notes = live_notes;
    size_t failures = 0;

    for (tw_status status = TW_NO_MEMORY; status != TW_OK; failures++) {
        tw_snapshot *snapshot = tw_snapshot_new(tw);

        allocator_refuse(failures + 1, false);
        status = tw_take_snapshot(tw, snapshot, _i ? TW_PORTABLE : 0);
        allocator_refuse(0, false);
        ck_assert_int_eq(status, tw_snapshot_step(snapshot, NULL) ? TW_OK : TW_NO_MEMORY);
        tw_snapshot_free(tw, snapshot);
        ck_assert_int_eq(live_notes, notes);
    }
    ck_assert_uint_gt(failures, 5);
    run_steps(world, 1);
    tw_world_free(world);
}
END_TEST

START_TEST(a_snapshot_of_another_world_is_misuse)
{
    tw_world *one = started_farm(0);
    tw_world *other = started_farm(0);
    tw_snapshot *snapshot = taken(tw_world_context(one), 0);

    ck_assert_int_eq(tw_restore_snapshot(tw_world_context(other), snapshot, 0), TW_MISUSE);
    assert_contains(logged, "another world");
    tw_world_free(one);
    tw_world_free(other);
}
END_TEST

TCase *memory_tests(void)
{
    TCase *tests = tcase_create("memory");

    /* The loops run once with a plain snapshot and once with a portable one. */
    tcase_add_loop_test(tests, a_restored_world_goes_on_as_if_never_interrupted, 0, 2);
    tcase_add_loop_test(tests, freed_and_compacted_handles_are_issued_in_the_same_order, 0, 2);
    tcase_add_loop_test(tests, staged_spawns_and_queued_destroys_come_back_unsubmitted, 0, 2);
    tcase_add_loop_test(tests, only_listed_plugin_state_is_restored, 0, 2);
    tcase_add_loop_test(tests, a_restore_without_memory_changes_nothing, 0, 2);
    tcase_add_loop_test(tests, a_take_without_memory_leaves_the_snapshot_empty, 0, 2);
    tcase_add_test(tests, a_pending_command_keeps_its_author_and_site);
    tcase_add_test(tests, a_restore_fires_the_deserialize_events_and_no_observer);
    tcase_add_test(tests, what_a_system_asks_for_waits_for_the_end_of_the_tick);
    tcase_add_test(tests, a_snapshot_at_the_end_of_a_step_is_taken_at_once);
    tcase_add_test(tests, a_monitor_that_the_snapshot_lacks_starts_with_the_restored_matches);
    tcase_add_test(tests, an_unloaded_scene_comes_back_with_its_prefabs);
    tcase_add_test(tests, a_used_snapshot_is_taken_and_restored_without_allocating);
    tcase_add_test(tests, a_snapshot_of_another_world_is_misuse);
    return tests;
}
