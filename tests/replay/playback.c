/* How a replay starts, and how much memory it takes. */
#include "support/allocator.h"
#include "support/support.h"

#include <sys/stat.h>
#include <tickwell/embed.h>
#include <tickwell/replay.h>

typedef struct Packet {
    char text[1000];
} Packet;
TW_TYPE(Packet, text);

static tw_world *world;
static tw_context *tw;
static int started, completed;

static void count(tw_context *context TW_UNUSED, const tw_events *events)
{
    ++*(int *)events->data;
}

static void spawn_one(tw_context *context, const tw_events *events TW_UNUSED)
{
    tw_spawn(context);
}

static void new_world(bool spawns_on_ready)
{
    tw_world_free(world);
    world = tw_world_new(NULL);
    tw = tw_world_context(world);
    started = completed = 0;
    tw_event(tw, Packet);
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_DESERIALIZE_STARTED,
                                       .handler = count, .data = &started));
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_DESERIALIZE_COMPLETED,
                                       .handler = count, .data = &completed));
    if (spawns_on_ready)
        tw_subscribe(tw, TW_READY, spawn_one);
}

static void free_world(void)
{
    tw_world_free(world);
    world = NULL;
}

/* Leaves a world that is set to replay it. */
static void record(size_t steps, bool spawns_on_ready)
{
    new_world(spawns_on_ready);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    ck_assert_int_eq(tw_start_recording(tw, test_path("run.twr")), TW_OK);
    for (size_t i = 0; i < steps; i++) {
        tw_post(tw, Packet, &(Packet){"hello"});
        tw_world_step(world);
    }
    ck_assert_int_eq(tw_finish_recording(tw), TW_OK);
    new_world(spawns_on_ready);
    ck_assert_int_eq(tw_set_replay_file(tw, test_path("run.twr")), TW_OK);
}

START_TEST(a_replay_fires_one_pair_of_deserialize_events)
{
    record(1810, false);
    if (_i == 1)
        ck_assert_int_eq(tw_world_start(world), TW_OK);
    ck_assert_int_eq(tw_world_replay(world, TW_DESC(tw_replay_desc, .from = 1805,
                                                    .flags = _i == 2 ? TW_REPLAY_FROM : 0)),
                     TW_OK);
    ck_assert(started == 1 && completed == 1 && tw_step_number(tw) == 1810);
}
END_TEST

START_TEST(what_ready_changes_is_not_done_twice)
{
    record(3, true);
    ck_assert_int_eq(tw_world_replay(world, NULL), TW_OK);
    ck_assert_uint_eq(tw_entity_count(tw), 1);
    ck_assert(started == 2 && completed == 2);
}
END_TEST

START_TEST(a_started_world_replays_from_a_later_snapshot_and_again_from_the_first)
{
    record(1810, false);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    ck_assert_int_eq(
        tw_world_replay(world, TW_DESC(tw_replay_desc, .from = 1805, .flags = TW_REPLAY_FROM)),
        TW_OK);
    ck_assert_int_eq(
        tw_world_replay(world, TW_DESC(tw_replay_desc, .until = 4, .flags = TW_REPLAY_UNTIL)),
        TW_OK);
    ck_assert(completed == 3 && tw_step_number(tw) == 4);
}
END_TEST

START_TEST(a_recording_may_be_far_larger_than_the_memory)
{
    enum { BUDGET = 1 << 20, STEPS = 5000 };
    struct stat file;

    allocator_install(BUDGET);
    record(STEPS, false);
    ck_assert(stat(test_path("run.twr"), &file) == 0 && file.st_size > 4L * BUDGET);
    ck_assert_int_eq(tw_world_replay(world, NULL), TW_OK);
    ck_assert(tw_step_number(tw) == STEPS && !allocator_has_refused());
}
END_TEST

START_TEST(a_recording_that_shrinks_meanwhile_is_refused)
{
    record(3, false);
    test_write_file("run.twr", "");
    ck_assert_int_eq(tw_world_replay(world, NULL), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "run.twr: cannot read the recording: it has shrunk");
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("playback");
    TCase *tests = tcase_create("playback");

    tcase_add_checked_fixture(tests, NULL, free_world);
    tcase_add_loop_test(tests, a_replay_fires_one_pair_of_deserialize_events, 0, 3);
    tcase_add_test(tests, what_ready_changes_is_not_done_twice);
    tcase_add_test(tests, a_started_world_replays_from_a_later_snapshot_and_again_from_the_first);
    tcase_add_test(tests, a_recording_may_be_far_larger_than_the_memory);
    tcase_add_test(tests, a_recording_that_shrinks_meanwhile_is_refused);
    suite_add_tcase(suite, tests);
    return suite;
}
