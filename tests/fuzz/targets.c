/* One function for each kind of input. */
#include "fuzz/harness.h"

#include <string.h>
#include <tickwell/replay.h>
#include <xxhash.h>

static const tw_plugin_desc *const plugins[] = {&tickwell_plugin, NULL};

/* Without a slash, in any encoding, a path can name only the working folder and its parent. */
static void confine_paths(char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '/')
            bytes[i] = '_';
    }
}

void fuzz_ini(char *bytes, size_t size)
{
    /* What follows a form feed is given as with --set. */
    char *override = memchr(bytes, '\f', size);
    const char *const overrides[] = {override ? override + 1 : NULL, NULL};
    tw_world *world = NULL;

    confine_paths(bytes, size);
    write_file("world.ini", bytes, override ? (size_t)(override - bytes) : size);
    if (tw_world_open(TW_DESC(tw_open_desc, .flags = size % 2 ? TW_HEADLESS : 0,
                              .overrides = overrides, .plugins = plugins,
                              .world = &checked_options),
                      &world) == TW_OK &&
        tw_world_start(world) == TW_OK) {
        tw_world_describe(world, TW_DESCRIBE_PLUGINS, discard, NULL);
        exercise(world);
    }
    tw_world_free(world);
}

static void ignore_batch(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
}

static void use_query(tw_world *world, const tw_query *query, const char *terms)
{
    tw_context *tw = tw_world_context(world);
    size_t rows = 0;

    tw_world_step(world);
    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch))
        rows += batch->count;
    require(rows == tw_count(tw, query), "a count agrees with an iteration", terms);
    require(rows == tw_find_all(tw, terms, NULL, 0), "a look-up agrees with an iteration", terms);

    const tw_subscription monitor = tw_monitor(tw, terms);
    tw_observe(tw, TW_MOVED, terms, ignore_batch);
    tw_register_observer(tw, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = terms,
                                     .handler = ignore_batch, .flags = TW_EXISTING));
    tw_world_step(world);
    tw_destroy_all(tw, query);
    tw_world_step(world);
    tw_drain(tw, monitor, ignore_batch, ignore_batch, NULL);
    tw_write_scene(tw, discard, NULL);
}

void fuzz_query(char *bytes, size_t size)
{
    tw_world *world = new_workshop();
    tw_context *tw = tw_world_context(world);

    /* A system's query is resolved later than one that is made in a run. */
    if (size % 2)
        tw_system(tw, "fuzzed", TW_FIXED, bytes, ignore_batch);
    tw_add_start_scene(tw, "scene.json");
    if (tw_world_start(world) == TW_OK) {
        const tw_query *query = tw_query_new(tw, bytes);

        require(query || *tw_error(tw), "a refusal has a reason", bytes);
        if (query)
            use_query(world, query, bytes);
    }
    tw_world_free(world);
}

void fuzz_scene(char *bytes, size_t size)
{
    tw_world *world = new_workshop();
    tw_context *tw = tw_world_context(world);
    tw_scene scene = {0};

    tw_set_scene_options(tw, TW_DESC(tw_scene_options, .flags = size % 2 ? TW_SKIP_UNKNOWN : 0));
    tw_world_start(world);

    const uint64_t before = tw_checksum(tw);
    if (tw_load_scene_text(tw, "fuzzed", bytes, size, &scene) == TW_OK) {
        tw_submit(tw);
        exercise(world);
        tw_scene_dangling(tw, scene, NULL, 0);
        tw_unload_scene(tw, scene);
    } else {
        tw_submit(tw);
        require(tw_checksum(tw) == before, "a refused scene changes nothing", tw_error(tw));
    }
    tw_world_free(world);
}

/* Makes the size and the checksum of a snapshot's envelope right. */
static void seal_snapshot(char *bytes, size_t size)
{
    enum { SIZE_AT = 12, HEAD = 20, TAIL = 8 };

    if (size < HEAD + TAIL)
        return;
    memcpy(bytes + SIZE_AT, &(uint64_t){size}, sizeof(uint64_t));
    memcpy(bytes + size - TAIL, &(uint64_t){XXH3_64bits(bytes, size - TAIL)}, TAIL);
}

void fuzz_snapshot(char *bytes, size_t size)
{
    tw_world *world = new_workshop();
    tw_context *tw = tw_world_context(world);

    tw_world_start(world);
    tw_world_step(world);
    seal_snapshot(bytes, size);

    const uint64_t before = tw_checksum(tw);
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    if (tw_snapshot_from_bytes(tw, snapshot, bytes, size) == TW_OK &&
        tw_restore_snapshot(tw, snapshot, TW_ALLOW_DROPPING) == TW_OK)
        exercise(world);
    else
        require(tw_checksum(tw) == before, "a refused snapshot changes nothing", tw_error(tw));
    tw_world_free(world);
}

/* Makes right the checksums of each whole part, and the envelopes of the snapshots in them. */
static void seal_recording(char *bytes, size_t size)
{
    enum { START = 12, CHECK_AT = 12, HEAD = 16, TAIL = 8 };
    uint64_t chain = 1;
    uint64_t length = 0;

    for (size_t at = START; at + HEAD + TAIL <= size; at += HEAD + length + TAIL) {
        char *part = bytes + at;

        memcpy(part + CHECK_AT, &(uint32_t){(uint32_t)XXH3_64bits(part, CHECK_AT)}, 4);
        memcpy(&length, part, sizeof length);
        if (length > size - at - HEAD - TAIL)
            return;

        char *snapshot = memmem(part + HEAD, length, "TWSNAP", strlen("TWSNAP"));
        if (snapshot)
            seal_snapshot(snapshot, (size_t)(part + HEAD + length - snapshot));
        chain = XXH3_64bits_withSeed(part, HEAD + length, chain);
        memcpy(part + HEAD + length, &chain, TAIL);
    }
}

void fuzz_recording(char *bytes, size_t size)
{
    tw_world *world = NULL;

    seal_recording(bytes, size);
    write_file("recording", bytes, size);
    if (tw_world_open_replay(TW_DESC(tw_open_desc, .plugins = plugins, .world = &checked_options),
                             "recording", &world) == TW_OK) {
        tw_world_replay(world,
                        TW_DESC(tw_replay_desc, .flags = size % 4 ? 0 : TW_REPLAY_FROM, .from = 1));
        if (tw_running(tw_world_context(world)))
            exercise(world);
    }
    tw_world_free(world);
}
