/* Refuses each allocation of an operation in turn: that one alone, and all from that one on. */
#include "faults/faults.h"
#include "faults/fixtures/workshop.h"
#include "support/allocator.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/replay.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

#define FIXTURES TEST_SOURCE_DIR "/tests/faults/fixtures/"

/* With a sanitizer, every third allocation is tried, to save time. -DSTRIDE=1 tries them all. */
#if !defined(STRIDE) && defined(__has_feature)
#if __has_feature(address_sanitizer)
#define STRIDE 3
#endif
#endif
#ifndef STRIDE
#define STRIDE 1
#endif

_Atomic long workshop_notes;

struct operation {
    const char *name;
    tw_status (*run)(void);
    void (*prepare)(void); /* with all the memory that it needs; may be null */
    const char *override;
    const char *file; /* what it writes; may be null */
    const char *path; /* of the world; null for the workshop */
};

static const struct operation *operation;
static tw_world *world;
static tw_context *tw;
static char trial[128];

/* Unlike Check's assertions, it costs nothing when it holds. */
static void expect(bool holds, const char *claim)
{
    if (!holds)
        ck_abort_msg("%s: expected that %s; the log: %.1500s", trial, claim, logged);
}

static tw_status start(void)
{
    const char *const overrides[] = {operation->override, NULL};
    const char *path = operation->path ? operation->path : FIXTURES "world.ini";

    tw_world_free(world);

    const tw_status status = tw_world_open(
        TW_DESC(tw_open_desc, .path = path, .overrides = overrides, .world = &logging_options),
        &world);
    tw = world ? tw_world_context(world) : NULL;
    return status ? status : tw_world_start(world);
}

static tw_status step(void)
{
    return tw_world_step(world);
}

static tw_status step_thrice(void)
{
    return tw_world_tick(world, 3.5 * tw_fixed_dt(tw));
}

static tw_status compact(void)
{
    return tw_compact(tw);
}

static tw_status shut_down(void)
{
    return tw_world_shutdown(world);
}

static tw_status dump(void)
{
    return tw_dump_scene(tw, "written");
}

static tw_status save(void)
{
    return tw_save_snapshot(tw, "written");
}

static tw_status load(void)
{
    return tw_load_snapshot(tw, "saved", 0);
}

static tw_status rewind_a_step(void)
{
    return tw_rewind(tw, tw_oldest_step(tw));
}

static tw_status correct_and_record(void)
{
    const tw_status status =
        tw_input_at_type(tw, 0, tw_global(tw), tw_type_by_name(tw, "Throttle"), NULL);

    return status ? status : tw_save_recording(tw, "written");
}

static void ignore_assumption(void *data TW_UNUSED, const char *subject TW_UNUSED,
                              const char *value TW_UNUSED)
{
}

static tw_status list_assumptions(void)
{
    return tw_each_assumption(tw, ignore_assumption, NULL);
}

static uint64_t handle_as_key(tw_context *context TW_UNUSED, tw_entity entity, void *data TW_UNUSED)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

static tw_entity key_as_handle(tw_context *context TW_UNUSED, uint64_t key, void *data TW_UNUSED)
{
    return (tw_entity){(uint32_t)key, (uint32_t)(key >> 32)};
}

static bool unpack(void *data TW_UNUSED, const char *bytes, size_t size)
{
    return tw_unpack_entities(tw, TW_DESC(tw_packer, .entity_of = key_as_handle), bytes, size) ==
           TW_OK;
}

static tw_entity travellers[64];
static size_t traveller_count;

static tw_status pack_and_unpack(void)
{
    const tw_status status =
        tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = handle_as_key, .write = unpack),
                         travellers, traveller_count, NULL);

    return status ? status : tw_submit(tw);
}

static tw_status snapshot_without_entities(void)
{
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    return snapshot ? tw_take_snapshot(tw, snapshot, TW_PORTABLE | TW_WITHOUT_ENTITIES)
                    : TW_NO_MEMORY;
}

static tw_status reload(void)
{
    const tw_status status = tw_world_set(world, "workshop", "wide", "yes");

    return status ? status : tw_world_reload(world, "workshop");
}

static tw_status reload_the_meadow(void)
{
    return tw_world_reload(world, "grid, stats");
}

static tw_status record_a_step(void)
{
    const tw_status status = tw_start_recording(tw, "recorded");

    return status ? status : step();
}

static tw_status replay(void)
{
    tw_world_free(world);

    const tw_status status = tw_world_open_replay(
        TW_DESC(tw_open_desc, .path = FIXTURES "world.ini", .world = &logging_options), "recorded",
        &world);
    tw = world ? tw_world_context(world) : NULL;
    return status ? status : tw_world_replay(world, NULL);
}

static void just_start(void)
{
    expect(start() == TW_OK, "the world starts");
}

static void run_a_step(void)
{
    just_start();
    expect(step() == TW_OK, "the world steps");
}

static void choose_travellers(void)
{
    enum { MOST = sizeof travellers / sizeof *travellers };

    run_a_step();
    travellers[0] = tw_global(tw);
    traveller_count = 1 + tw_find_all(tw, "!tw_local", travellers + 1, MOST - 1);
    traveller_count = traveller_count < MOST ? traveller_count : MOST;
}

static void save_another_world(void)
{
    if (access("saved", F_OK)) {
        run_a_step();
        expect(step() == TW_OK && tw_save_snapshot(tw, "saved") == TW_OK, "the world is saved");
    }
    just_start();
}

static void record_another_world(void)
{
    if (access("recorded", F_OK) == 0)
        return;
    just_start();
    expect(record_a_step() == TW_OK && tw_amend_system(tw, "workshop.notice", false) == TW_OK &&
               step() == TW_OK && tw_finish_recording(tw) == TW_OK,
           "the run is recorded");
}

static void keep_a_step(void)
{
    just_start();
    expect(tw_keep_steps(tw, 2) == TW_OK && step() == TW_OK, "a step is kept");
}

static void keep_all_of_a_step(void)
{
    just_start();
    expect(tw_keep_steps(tw, 2) == TW_OK && tw_diagnose(tw, TW_KEEP_CHECKSUMS) == TW_OK &&
               tw_keep_recording(tw) == TW_OK && step() == TW_OK,
           "a step is kept, with its checksum and its recording");
}

static const struct operation operations[] = {
    {"start", .run = start},
    {"tick", step_thrice, just_start, .override = "world.threads=2"},
    {"tick with diagnostics", step, just_start, .override = "world.detect_races=yes"},
    {"compact", compact, .prepare = run_a_step},
    {"shut down", shut_down, .prepare = run_a_step},
    {"dump", dump, run_a_step, .file = "written"},
    {"save", save, run_a_step, .file = "written"},
    {"load", load, .prepare = save_another_world},
    {"pack and unpack", pack_and_unpack, .prepare = choose_travellers},
    {"snapshot without entities", snapshot_without_entities, .prepare = run_a_step},
    {"rewind", rewind_a_step, .prepare = keep_a_step},
    {"correct and record", correct_and_record, keep_all_of_a_step, .file = "written"},
    {"list assumptions", list_assumptions, .prepare = just_start},
    {"record", record_a_step, .prepare = just_start},
    {"replay", replay, record_another_world, .override = "world.seed=9"},
    {"reload", reload, run_a_step, .override = "world.reload=yes"},
    {"start a model", start, .path = FIXTURES "meadow.ini"},
    {"tick a model", step_thrice, just_start, .path = FIXTURES "meadow.ini"},
    {"rewind a model", rewind_a_step, keep_a_step, .path = FIXTURES "meadow.ini"},
    {"reload a model", reload_the_meadow, run_a_step, "world.reload=yes",
     .path = FIXTURES "meadow.ini"},
};

static size_t count_entries(const char *folder)
{
    DIR *entries = opendir(folder);
    size_t count = 0;

    expect(entries != NULL, "a folder can be listed");
    while (entries && readdir(entries))
        count++;
    if (entries)
        closedir(entries);
    return count;
}

/* A hash of the file written and of how the world goes on. */
static uint64_t outcome(void)
{
    uint64_t hash = 0;

    if (operation->file) {
        size_t size = 0;
        char *bytes = test_read_file(operation->file, &size);

        for (size_t i = 0; i < size; i++)
            hash = hash * 31 + (unsigned char)bytes[i];
        free(bytes);
        unlink(operation->file);
    }
    if (tw_running(tw)) {
        expect(step() == TW_OK, "the world goes on");
        hash ^= tw_checksum(tw);
    }
    return hash;
}

static void close_world(void)
{
    tw_world_free(world);
    world = NULL;
    expect(!allocator_bytes(), "the library has freed all its memory");
    expect(!workshop_notes, "each owned value was released once");
}

static tw_status attempt(size_t number, bool for_good)
{
    snprintf(trial, sizeof trial, "%s, refusing allocation %zu%s", operation->name, number,
             for_good ? " and all after it" : "");
    allocator_install(SIZE_MAX);
    if (operation->prepare)
        operation->prepare();
    logged[0] = '\0';
    allocator_refuse(number, for_good);
    return operation->run();
}

/* False once `number` is beyond the operation's allocations. */
static bool survives(size_t number, bool for_good, uint64_t expected)
{
    const tw_status status = attempt(number, for_good);
    const bool refused = allocator_has_refused();

    if (status != TW_OK) {
        expect(refused, "only a refused allocation fails it");
        expect(strstr(logged, "memory") || (world && strstr(tw_error(tw), "memory")),
               "the error speaks of memory");
        expect(!operation->file || access(operation->file, F_OK), "no file is left");
    }
    /* A refusal that leaves the world running must leave it as it was, fit for a second try. */
    if (status == TW_OK || (world && tw_running(tw))) {
        allocator_refuse(0, false);
        expect(status == TW_OK || operation->run() == TW_OK, "a second try succeeds");
        expect(outcome() == expected, "the result is the usual one");
    }
    close_world();
    return refused;
}

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_result)
{
    operation = &operations[_i / 2];
    ck_assert(!chdir(test_path(".")) && !setenv("TMPDIR", test_path("."), 1));
    assert_ok(attempt(0, false));

    const uint64_t expected = outcome();
    close_world();

    const size_t files = count_entries(".");
    const size_t descriptors = count_entries("/proc/self/fd");
    size_t number = 1 + _i % 2 % STRIDE;
    while (survives(number, _i % 2, expected))
        number += STRIDE;
    ck_assert_uint_gt(number, 2);
    ck_assert_uint_eq(count_entries("."), files);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
}
END_TEST

TCase *allocations_case(void)
{
    TCase *tests = tcase_create("allocations");

    tcase_add_loop_test(tests, each_refused_allocation_gives_an_error_or_the_usual_result, 0,
                        2 * sizeof operations / sizeof *operations);
    return tests;
}
