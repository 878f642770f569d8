/* The bytes of packed entities, as docs/snapshot-format.md gives them. */
#include "snapshot.h"

#include <string.h>
#include <tickwell/transfer.h>

enum { KEY = 9 };

/* In the step before it was packed, `watch` ran, and then `ring` changed the pitch to 5. */
/* clang-format off */
#define HEAD(mark) "\1" "\11\0\0\0\0\0\0\0" "\0" "\0" mark
#define RUNS(flag) "\2" "\12host.ring\0" "\0" "\13host.watch\0" flag
#define BELL "\0" "\0" "\0" "\5Bell\0" "\4" "\1" "\6pitch\0" "\5" "\0" "\4" "\5\0\0\0" "\0"
/* clang-format on */

static const char sound[] = HEAD("\2") RUNS("\0") "\0" BELL;

static tw_world *world;
static tw_context *tw;
static tw_entity bell;
static size_t rows_seen;

static uint64_t key_of(tw_context *context TW_UNUSED, tw_entity entity TW_UNUSED,
                       void *data TW_UNUSED)
{
    return KEY;
}

static tw_entity entity_of(tw_context *context TW_UNUSED, uint64_t key, void *data TW_UNUSED)
{
    return key == KEY ? bell : tw_null();
}

static void watch(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_seen += batch->count;
}

static void ring(tw_context *context, const tw_batch *batch TW_UNUSED)
{
    tw_edit(context, bell, Bell)->pitch = 5;
}

/* It has taken so many steps. */
static void make_belfry(const char *watcher, int steps)
{
    world = new_world();
    tw = tw_world_context(world);
    tw_component_with(tw, Bell, TW_WATCHED);
    tw_system(tw, watcher, TW_FIXED, "modified Bell", watch);
    tw_system(tw, "ring", TW_FIXED, NULL, ring);
    ok(tw_world_start(world));
    bell = tw_spawn_with(tw, tw_default(Bell));
    run_steps(world, steps);
}

static tw_status unpack(const char *bytes, size_t size)
{
    return tw_unpack_entities(tw, TW_DESC(tw_packer, .entity_of = entity_of), bytes, size);
}

static bool is_sound(void *data TW_UNUSED, const char *bytes, size_t size)
{
    ck_assert_uint_eq(size, sizeof sound - 1);
    ck_assert_mem_eq(bytes, sound, size);
    return true;
}

START_TEST(a_watched_value_is_packed_as_the_manual_says)
{
    make_belfry("watch", 1);
    ok(tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = key_of, .write = is_sound), &bell, 1,
                        NULL));
    tw_world_free(world);
}
END_TEST

#define BYTES(text) text, sizeof(text) - 1

static const struct {
    const char *bytes;
    size_t size;
    const char *watcher;
    size_t rows;
} readings[] = {
    {BYTES(sound), "watch", 1},
    {BYTES(HEAD("\2") RUNS("\0") "\1" BELL), "watch", 1},
    {BYTES(HEAD("\2") RUNS("\0") "\2" BELL), "watch", 0},
    /* A system that is not listed finds a value as new as those that are listed allow. */
    {BYTES(HEAD("\2") RUNS("\0") "\2" BELL), "renamed", 1},
    /* The value is the same, and has brought no time. */
    {BYTES(HEAD("\1") BELL), "watch", 0},
};

START_TEST(the_count_of_runs_says_which_systems_have_seen_a_value)
{
    make_belfry(readings[_i].watcher, 3);
    ok(unpack(readings[_i].bytes, readings[_i].size));
    ok(tw_submit(tw));
    rows_seen = 0;
    run_steps(world, 2);
    ck_assert_uint_eq(rows_seen, readings[_i].rows);
    tw_world_free(world);
}
END_TEST

static const struct {
    const char *bytes;
    size_t size;
    const char *reason;
} damaged[] = {
    {BYTES(HEAD("\3") BELL), "the mark of a component is out of range"},
    {BYTES(HEAD("\2") RUNS("\2") "\0" BELL), "a flag is out of range"},
    {BYTES(HEAD("\2") RUNS("\0") "\3" BELL), "a count of runs is out of range"},
    {BYTES(HEAD("\2") "\0\1" BELL), "a count of runs is out of range"},
    {BYTES(HEAD("\2") "\1\0\0\0" BELL), "damaged"},
};

START_TEST(runs_that_no_writer_makes_are_refused)
{
    make_belfry("watch", 1);
    refused(tw, unpack(damaged[_i].bytes, damaged[_i].size), damaged[_i].reason);
    tw_world_free(world);
}
END_TEST

START_TEST(bytes_that_end_early_are_refused)
{
    for (size_t size = 0; size < sizeof sound - 1; size++) {
        make_belfry("watch", 1);
        refused(tw, unpack(sound, size), "damaged");
        tw_world_free(world);
    }
}
END_TEST

TCase *packed_tests(void)
{
    TCase *tests = tcase_create("packed");

    tcase_add_test(tests, a_watched_value_is_packed_as_the_manual_says);
    tcase_add_loop_test(tests, the_count_of_runs_says_which_systems_have_seen_a_value, 0,
                        sizeof readings / sizeof *readings);
    tcase_add_loop_test(tests, runs_that_no_writer_makes_are_refused, 0,
                        sizeof damaged / sizeof *damaged);
    tcase_add_test(tests, bytes_that_end_early_are_refused);
    return tests;
}
