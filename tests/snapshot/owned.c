/* Values with hooks. */
#include "snapshot.h"

#include <string.h>

static tw_entity holder;

static tw_world *world_of_notes(unsigned hooks, uint32_t flags)
{
    tw_world *world = new_world();
    tw_context *tw = tw_world_context(world);

    register_note(tw, hooks, flags);
    ok(tw_world_start(world));
    for (int i = 0; i < 3; i++) {
        const Note note = new_note("hay");
        holder = tw_spawn_with(tw, tw_value(Note, &note));
    }
    ok(tw_submit(tw));
    return world;
}

static void end(tw_world *world)
{
    tw_world_free(world);
    ck_assert_int_eq(live_notes, 0);
}

START_TEST(each_restore_gives_the_world_values_of_its_own)
{
    tw_world *world = world_of_notes((unsigned)_i, 0);
    tw_context *tw = tw_world_context(world);
    tw_snapshot *snapshot = taken(tw, 0);

    for (int round = 0; round < 2; round++) {
        const Note note = new_note("straw");

        tw_set(tw, holder, Note, &note);
        ok(tw_restore_snapshot(tw, snapshot, 0));
        ck_assert_str_eq(tw_get(tw, holder, Note)->text, "hay");
        ck_assert_int_eq(live_notes, _i & NOTE_COPIES ? 6 : 3);
    }
    tw_snapshot_free(tw, snapshot);
    ck_assert_int_eq(live_notes, 3);
    end(world);
}
END_TEST

START_TEST(a_value_without_the_hooks_is_refused_by_name)
{
    tw_world *world = world_of_notes(_i ? NOTE_COPIES : 0, 0);
    tw_context *tw = tw_world_context(world);
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    refused(tw, tw_take_snapshot(tw, snapshot, _i ? TW_PORTABLE : 0),
            "\"Note\" has a release hook");
    ck_assert(!tw_snapshot_step(snapshot, NULL));
    run_steps(world, 1);
    end(world);
}
END_TEST

START_TEST(a_transient_value_without_the_hooks_comes_back_as_the_defaults)
{
    tw_world *world = world_of_notes(0, TW_TRANSIENT);
    tw_context *tw = tw_world_context(world);

    ok(tw_restore_snapshot(tw, taken(tw, _i ? TW_PORTABLE : 0), 0));
    ck_assert_ptr_null(tw_get(tw, holder, Note)->text);
    ck_assert_int_eq(live_notes, 0);
    end(world);
}
END_TEST

START_TEST(a_failing_hook_refuses_the_restore_and_leaks_nothing)
{
    tw_world *world = world_of_notes((unsigned)_i, 0);
    tw_context *tw = tw_world_context(world);
    tw_snapshot *snapshot = taken(tw, 0);
    const char *text = tw_get(tw, holder, Note)->text;
    const int notes = live_notes;

    hooks_left = 2;
    refused(tw, tw_restore_snapshot(tw, snapshot, 0), "hook of \"Note\" failed");
    ck_assert_ptr_eq(tw_get(tw, holder, Note)->text, text);
    ck_assert_int_eq(live_notes, notes);
    end(world);
}
END_TEST

START_TEST(a_failing_copy_hook_refuses_the_take_and_leaks_nothing)
{
    tw_world *world = world_of_notes(NOTE_COPIES, 0);
    tw_context *tw = tw_world_context(world);

    hooks_left = 2;
    ck_assert_int_eq(tw_take_snapshot(tw, tw_snapshot_new(tw), 0), TW_FAILED);
    assert_contains(tw_error(tw), "copy hook of \"Note\"");
    ck_assert_int_eq(live_notes, 3);
    end(world);
}
END_TEST

START_TEST(a_save_hook_gets_the_room_that_it_asks_for)
{
    static char long_text[5000];
    tw_world *world = world_of_notes(NOTE_SAVES, 0);
    tw_context *tw = tw_world_context(world);
    const Note note = new_note(memset(long_text, 'o', sizeof long_text - 1));

    tw_set(tw, holder, Note, &note);
    ok(tw_restore_snapshot(tw, taken(tw, TW_PORTABLE), 0));
    ck_assert_str_eq(tw_get(tw, holder, Note)->text, long_text);
    end(world);
}
END_TEST

static void expect_hay(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    ck_assert_str_eq(tw_read(batch, Note)->text, "hay");
    ++*(int *)batch->data;
}

START_TEST(a_restored_monitor_shows_a_value_that_had_left_the_world)
{
    tw_world *world = world_of_notes((unsigned)_i, 0);
    tw_context *tw = tw_world_context(world);
    const tw_subscription monitor = tw_monitor(tw, "Note");
    int exits = 0;

    tw_drain(tw, monitor, NULL, NULL, NULL);
    tw_destroy(tw, holder);
    ok(tw_submit(tw));

    tw_snapshot *snapshot = taken(tw, 0);
    tw_drain(tw, monitor, expect_hay, NULL, &exits);
    ok(tw_restore_snapshot(tw, snapshot, 0));
    tw_snapshot_free(tw, snapshot);
    run_steps(world, 1);
    ck_assert_int_eq(live_notes, 3);
    tw_drain(tw, monitor, expect_hay, NULL, &exits);
    ck_assert(exits == 2 && live_notes == 2);
    end(world);
}
END_TEST

TCase *owned_tests(void)
{
    TCase *tests = tcase_create("owned");

    tcase_add_loop_test(tests, each_restore_gives_the_world_values_of_its_own, 1, 4);
    tcase_add_loop_test(tests, a_value_without_the_hooks_is_refused_by_name, 0, 2);
    tcase_add_loop_test(tests, a_transient_value_without_the_hooks_comes_back_as_the_defaults, 0,
                        2);
    tcase_add_loop_test(tests, a_failing_hook_refuses_the_restore_and_leaks_nothing, 1, 3);
    tcase_add_loop_test(tests, a_restored_monitor_shows_a_value_that_had_left_the_world, 1, 3);
    tcase_add_test(tests, a_failing_copy_hook_refuses_the_take_and_leaks_nothing);
    tcase_add_test(tests, a_save_hook_gets_the_room_that_it_asks_for);
    return tests;
}
