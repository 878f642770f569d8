/* Reading a recording, and preparing a world to replay it. */
#include "base/descriptor.h"
#include "replay/recorded_settings.h"
#include "replay/replay.h"
#include "tick/ticking.h"

#include <tickwell/replay.h>
#include <xxhash.h>

typedef ARRAY(const char *) text_array;

static void replay_free(void *data)
{
    struct replay *replay = data;

    if (!replay)
        return;
    recording_close(&replay->recording);
    memory_free(replay);
}

static const struct attachment_kind replay_kind = {.free = replay_free};

struct replay *replay_of(const tw_world *world)
{
    return world_attachment(world, &replay_kind);
}

static struct replay *replay_read(const char *path, struct error *error)
{
    struct replay *replay = memory_zeroed(1, sizeof *replay);

    if (!replay)
        error_no_memory(error);
    else if (recording_open(&replay->recording, path, error) == TW_OK)
        return replay;
    replay_free(replay);
    return NULL;
}

tw_snapshot *replay_snapshot(const struct replay *replay, const struct recorded_part *part,
                             tw_world *world, struct error *error)
{
    tw_snapshot *snapshot = snapshot_new(world, HOST_OWNER);
    byte_array bytes = {0};
    const tw_status status = snapshot && array_append(&bytes, part->bytes, part->size)
                                 ? snapshot_adopt(snapshot, &bytes, replay->recording.path, error)
                                 : error_no_memory(error);

    array_free(&bytes);
    if (status == TW_OK)
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

uint64_t replay_digest(tw_world *world)
{
    tw_snapshot *snapshot = snapshot_new(world, HOST_OWNER);
    struct error error;
    uint64_t digest = 0;

    if (snapshot && snapshot_take(world, snapshot, TW_PORTABLE, &error) == TW_OK) {
        size_t size = 0;
        const void *bytes = tw_snapshot_bytes(snapshot, &size);

        digest = XXH3_64bits(bytes, size) | 1;
    }
    snapshot_free(snapshot);
    return digest;
}

static void note_loaded(tw_context *tw, const tw_events *events TW_UNUSED)
{
    replay_of(tw->world)->loaded_digest = replay_digest(tw->world);
}

/* Takes over `replay`, even on failure. */
static tw_status attach(tw_world *world, struct replay *replay, struct error *error)
{
    struct recording_cursor cursor = {.recording = &replay->recording};
    tw_snapshot *start = recording_advance(&cursor, error)
                             ? NULL
                             : replay_snapshot(replay, &cursor.part, world, error);

    recording_cursor_free(&cursor);
    if (!start) {
        replay_free(replay);
        return error->status;
    }
    if (!world_attach(world, &replay_kind, replay)) {
        snapshot_free(start);
        return error_no_memory(error);
    }
    snapshots_set_start(start, 0);
    ticking_set_mode(world, TW_MODE_REPLAY);

    const tw_subscription loaded = tw_register_subscriber(
        tw_world_context(world),
        TW_DESC(tw_subscriber_desc, .event = TW_DESERIALIZE_COMPLETED, .handler = note_loaded,
                .name = "replay", .priority = INT32_MAX, .flags = TW_ONCE));
    return loaded.id ? TW_OK : error_no_memory(error);
}

tw_status tw_set_replay_file(tw_context *tw, const char *path)
{
    struct error error;

    if (tw->author->owner != HOST_OWNER || tw->world->stage != STAGE_BUILDING ||
        replay_of(tw->world))
        return calls_misuse(context_calls(tw), __func__,
                            "only once, for the program that owns the world, before the start");
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");

    struct replay *replay = replay_read(path, &error);
    return replay && attach(tw->world, replay, &error) == TW_OK ? TW_OK
                                                                : context_refuse(tw, &error);
}

static bool is_overridden(const char *recorded, const char *const *own)
{
    while (own && *own && !overrides_share_key(recorded, *own))
        own++;
    return own && *own;
}

static bool join_overrides(text_array *joined, const struct replay *replay, const char *const *own,
                           struct logger *logger)
{
    for (size_t i = 0; i < replay->recording.overrides.count; i++) {
        const char *recorded = replay->recording.overrides.items[i];

        if (!override_is_harmless(recorded) || is_overridden(recorded, own))
            continue;
        log_line(logger, TW_INFO, NULL, "%s: using the recorded --set %s", replay->recording.path,
                 recorded);
        if (!array_push(joined, recorded))
            return false;
    }
    for (; own && *own; own++) {
        if (!array_push(joined, *own))
            return false;
    }
    return array_push(joined, NULL);
}

static tw_status log_error(struct logger *logger, const struct error *error)
{
    log_line(logger, TW_ERROR, NULL, "%s", error->message);
    return error->status;
}

static tw_status open_world(tw_open_desc request, const char *path, struct logger *logger,
                            tw_world **world)
{
    text_array overrides = {0};
    struct error error;
    struct replay *replay = replay_read(path, &error);
    tw_status status = TW_OK;

    if (!replay)
        return log_error(logger, &error);
    if (join_overrides(&overrides, replay, request.overrides, logger)) {
        request.size = sizeof request;
        request.overrides = overrides.items;
        status = tw_world_open(&request, world);
    } else {
        error_no_memory(&error);
        status = log_error(logger, &error);
    }
    array_free(&overrides);
    if (status != TW_OK) {
        replay_free(replay);
    } else if (attach(*world, replay, &error) != TW_OK) {
        status = log_error(logger, &error);
        tw_world_free(*world);
        *world = NULL;
    }
    return status;
}

tw_status tw_world_open_replay(const tw_open_desc *desc, const char *recording, tw_world **world)
{
    tw_open_desc request = {0};
    tw_world_desc options = {0};
    struct logger logger;
    tw_status status = TW_MISUSE;

    const bool is_sound =
        (!desc || descriptor_read(&request, sizeof request, desc)) &&
        (!request.world || descriptor_read(&options, sizeof options, request.world));
    *world = NULL;
    logger_init(&logger, options.log, options.log_data, options.log_level);
    if (is_sound && recording)
        status = open_world(request, recording, &logger, world);
    else
        log_line(&logger, TW_ERROR, NULL, "%s: %s", __func__,
                 is_sound ? "the path is null" : BAD_DESCRIPTOR);
    logger_free(&logger);
    return status;
}
