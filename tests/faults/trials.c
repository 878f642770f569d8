#include "faults/trials.h"

#include "faults/fixtures/workshop.h"
#include "faults/sites.h"
#include "support/allocator.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

/* With a sanitizer, each site gets one trial, to save time. -DTRIES_ALL=1 runs them all. */
#if !defined(TRIES_ALL) && defined(__has_feature)
#if __has_feature(address_sanitizer)
#define TRIES_ALL 0
#endif
#endif
#ifndef TRIES_ALL
#define TRIES_ALL 1
#endif

/* Freed blocks need to stay poisoned for only one trial. Holding more costs many page faults. */
EXPORTED const char *sanitizer_options(void) __asm__("__asan_default_options");

const char *sanitizer_options(void)
{
    return "quarantine_size_mb=16";
}

_Atomic long workshop_notes;

const struct operation *operation;
tw_world *world;
tw_context *host;
char trial[128];

void expect(bool holds, const char *claim)
{
    if (!holds)
        ck_abort_msg("%s: expected that %s; the error: %s; the log: %.1500s", trial, claim,
                     world ? tw_error(host) : "none", logged);
}

tw_status start(void)
{
    const char *const overrides[] = {operation->override, NULL};
    const char *path = operation->path ? operation->path : FIXTURES "world.ini";

    tw_world_free(world);

    const tw_status status =
        tw_world_open(TW_DESC(tw_open_desc, .flags = TW_MOCK_RENDERER, .path = path,
                              .overrides = overrides, .world = &logging_options),
                      &world);
    host = world ? tw_world_context(world) : NULL;
    return status ? status : tw_world_start(world);
}

void just_start(void)
{
    expect(start() == TW_OK, "the world starts");
}

tw_status step(void)
{
    return tw_world_step(world);
}

void close_world(void)
{
    tw_world_free(world);
    world = NULL;
    expect(!allocator_bytes(), "the library has freed all its memory");
    expect(!workshop_notes, "each owned value was released once");
}

void enter_test_folder(void)
{
    ck_assert(!chdir(test_path(".")) && !setenv("TMPDIR", test_path("."), 1));
}

size_t count_entries(const char *folder)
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

void copy_plugin(const char *name)
{
    if (access(name, F_OK) == 0)
        return;
    test_copy_plugin(name);
    ck_assert(!setenv("TICKWELL_PLUGIN_PATH", test_path("."), 1));
}

static bool add_to_hash(void *data, const char *bytes, size_t size)
{
    uint64_t *hash = data;

    for (size_t i = 0; i < size; i++)
        *hash = *hash * 31 + (unsigned char)bytes[i];
    return true;
}

/* A hash of the file written and of how the world goes on. */
static uint64_t outcome(void)
{
    uint64_t hash = 0;

    if (operation->file) {
        size_t size = 0;
        char *bytes = test_read_file(operation->file, &size);

        add_to_hash(&hash, bytes, size);
        free(bytes);
        unlink(operation->file);
    }
    if (world && tw_running(host)) {
        expect(step() == TW_OK, "the world goes on");
        if (operation->uses_up_handles)
            expect(tw_write_scene(host, add_to_hash, &hash) == TW_OK, "the world is dumped");
        else
            hash ^= tw_checksum(host);
    }
    return hash;
}

static void prepare(size_t number, bool for_good)
{
    snprintf(trial, sizeof trial, "%s, refusing allocation %zu%s", operation->name, number,
             for_good ? " and all after it" : "");
    allocator_install(SIZE_MAX);
    if (operation->prepare)
        operation->prepare();
    logged[0] = '\0';
    allocator_refuse(number, for_good);
}

/* Returns whether the allocation was asked for: with threads, the count varies. */
static bool refuse(size_t number, bool for_good, uint64_t expected)
{
    prepare(number, for_good);

    const tw_status status = operation->run();
    const bool refused = allocator_has_refused();
    if (status != TW_OK) {
        expect(refused, "only a refused allocation fails it");
        expect(strstr(logged, "memory") || (world && strstr(tw_error(host), "memory")),
               "the error speaks of memory");
        expect(!operation->file || access(operation->file, F_OK), "no file is left");
    }
    /* A refusal that leaves the world running must leave it as it was, fit for a second try. */
    if (status == TW_OK || (world && tw_running(host))) {
        allocator_refuse(0, false);
        expect(status == TW_OK || operation->run() == TW_OK, "a second try succeeds");
        expect(outcome() == expected, "the result is the usual one");
    }
    close_world();
    return refused;
}

void refuse_each_allocation(const struct operation *tried)
{
    operation = tried;
    enter_test_folder();
    prepare(0, false);
    sites_begin(operation->is_about_plugins);
    expect(operation->run() == TW_OK, "it succeeds");

    const size_t count = sites_end();
    const uint64_t expected = outcome();
    close_world();

    const size_t files = count_entries(".");
    const size_t descriptors = count_entries("/proc/self/fd");
    const bool tries_all = TRIES_ALL && !operation->is_about_plugins;
    size_t refusals = 0;
    for (size_t number = 1; number <= count; number++) {
        if (tries_all)
            refusals += refuse(number, false, expected) + refuse(number, true, expected);
        else if (is_last_of_its_site(number)) /* which has the most to undo */
            refusals += refuse(number, refusals % 2, expected);
    }
    expect(refusals > 0, "something was refused");
    ck_assert_uint_eq(count_entries("."), files);
    ck_assert_uint_eq(count_entries("/proc/self/fd"), descriptors);
}
