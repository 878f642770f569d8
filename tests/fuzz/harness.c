/* libFuzzer's entry points. FUZZ_TARGET names the target; see run.sh. */
#include "fuzz/harness.h"

#include "faults/fixtures/workshop.h"
#include "support/allocator.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A few bytes can rightly ask for millions of entities; they get an error instead of the time. */
enum { MEMORY_BUDGET = 4 << 20 };

_Atomic long workshop_notes;

/* Takes the place of the C library's, so that no input can run code from a file. */
__attribute__((visibility("default"))) void *dlopen(const char *file TW_UNUSED, int mode TW_UNUSED)
{
    return NULL;
}

void require(bool holds, const char *claim, const char *detail)
{
    if (holds || allocator_has_refused())
        return;
    fprintf(stderr, "expected that %s: %s\n", claim, detail);
    abort();
}

static void check_line(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                       const char *source TW_UNUSED, const char *message)
{
    for (const char *at = message; *at; at++)
        require((unsigned char)*at >= ' ' && *at != '\x7f', "the log is escaped", message);
}

const tw_world_desc checked_options = {.size = sizeof checked_options, .log = check_line};

bool discard(void *data TW_UNUSED, const char *bytes TW_UNUSED, size_t size TW_UNUSED)
{
    return true;
}

void write_file(const char *path, const void *bytes, size_t size)
{
    /* Writing over a file makes some file systems flush it. */
    unlink(path);

    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file)) {
        perror(path);
        abort();
    }
}

tw_world *new_workshop(void)
{
    tw_world *world = tw_world_new(&checked_options);

    if (world && tw_world_add_plugin(world, &tickwell_plugin) == TW_OK)
        return world;
    require(false, "a world can be made", "");
    tw_world_free(world);
    return NULL;
}

static bool write_stream(void *stream, const char *bytes, size_t size)
{
    return fwrite(bytes, 1, size, stream) == size;
}

static void check_dump(tw_context *tw, tw_context *other)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&text, &size);
    const tw_status status = tw_write_scene(tw, write_stream, stream);

    fclose(stream);
    require(status == TW_OK, "the world can be dumped", tw_error(tw));
    if (status == TW_OK) {
        const bool loaded = tw_load_scene_text(other, "dump", text, size, NULL) == TW_OK;

        /* A snapshot keeps any tag, but a scene refuses one that looks like a misspelling. */
        require(loaded || strstr(tw_error(other), "only in case or spaces"), "a dump loads",
                tw_error(other));
    }
    free(text);
}

static void check_snapshot(tw_context *tw, tw_context *other)
{
    tw_snapshot *taken = tw_snapshot_new(tw);
    tw_snapshot *copy = tw_snapshot_new(other);
    const bool saved = taken && copy && tw_take_snapshot(tw, taken, TW_PORTABLE) == TW_OK;
    size_t size = 0;

    require(saved, "the world can be saved", tw_error(tw));
    if (!saved)
        return;

    const void *bytes = tw_snapshot_bytes(taken, &size);
    const bool loaded = tw_snapshot_from_bytes(other, copy, bytes, size) == TW_OK &&
                        tw_restore_snapshot(other, copy, 0) == TW_OK;
    require(loaded, "a snapshot loads", tw_error(other));
    require(tw_checksum(tw) == tw_checksum(other), "a snapshot keeps the checksum", "");
}

static void check_files(tw_context *tw)
{
    tw_world *other = new_workshop();

    if (other && tw_world_start(other) == TW_OK) {
        check_dump(tw, tw_world_context(other));
        check_snapshot(tw, tw_world_context(other));
    }
    tw_world_free(other);
}

void exercise(tw_world *world)
{
    tw_context *tw = tw_world_context(world);

    /* Not after the ticks, which would hide what the load left pending. */
    if (tw_running(tw) && tw_find_id(tw, "Gauge") && tw_type_by_name(tw, "Gauge")->field_count == 1)
        check_files(tw);
    tw_world_step(world);
    tw_world_tick(world, 2 * tw_fixed_dt(tw));
    tw_compact(tw);
    tw_write_scene(tw, discard, NULL);
}

static target_fn *choose_target(void)
{
    static const struct {
        const char *name;
        target_fn *run;
    } targets[] = {
        {"ini", fuzz_ini},           {"query", fuzz_query},         {"scene", fuzz_scene},
        {"snapshot", fuzz_snapshot}, {"recording", fuzz_recording}, {"measure", fuzz_measure},
        {"packets", fuzz_packets},   {"transfer", fuzz_transfer},   {"shares", fuzz_shares},
#ifdef HAVE_MICROHTTPD
        {"requests", fuzz_requests},
#endif
    };
    const char *name = getenv("FUZZ_TARGET");

    for (size_t i = 0; name && i < sizeof targets / sizeof *targets; i++) {
        if (strcmp(name, targets[i].name) == 0)
            return targets[i].run;
    }
    fputs("start this through tests/fuzz/run.sh, with the name of a target\n", stderr);
    _exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    target_fn *target = choose_target();
    char *bytes = calloc(size + 1, 1);

    if (!bytes)
        abort();
    memcpy(bytes, data, size);
    allocator_install(MEMORY_BUDGET);
    target(bytes, size);
    free(bytes);
    allocator_install(MEMORY_BUDGET);
    require(!allocator_bytes(), "the library frees all its memory", "");
    require(!workshop_notes, "each owned value is released once", "");
    return 0;
}
