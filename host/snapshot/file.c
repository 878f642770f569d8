/* Snapshot files: the bytes of a portable snapshot, and nothing else. */
#include "io/file.h"
#include "base/text.h"
#include "io/output.h"
#include "snapshot/envelope.h"
#include "snapshot/state.h"
#include "tick/ticking.h"

static tw_status save(tw_world *world, const char *path, struct error *error)
{
    tw_snapshot *snapshot = snapshot_new(world, HOST_OWNER);
    tw_status status =
        snapshot ? snapshot_take(world, snapshot, TW_PORTABLE, error) : error_no_memory(error);

    if (status)
        error_prefix(error, "%s: cannot take a snapshot: ", path);
    else
        status = output_write_file(path, snapshot->bytes.items, snapshot->bytes.count, error);
    snapshot_free(snapshot);
    return status;
}

static void save_after_tick(tw_world *world, void *path)
{
    struct error error;

    if (save(world, path, &error)) {
        context_refuse(tw_world_context(world), &error);
        log_line(&world->logger, TW_ERROR, NULL, "%s", error.message);
    }
    memory_free(path);
}

tw_status tw_save_snapshot(tw_context *tw, const char *path)
{
    struct error error;

    if (!snapshots_allow(tw, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");
    if (snapshot_can_take_now(tw->world))
        return save(tw->world, path, &error) ? context_refuse(tw, &error) : TW_OK;

    const struct deferred work = {save_after_tick, memory_free, text_copy(path), tw->author->owner};
    return work.data && ticking_defer(tw->world, &work) ? TW_OK : context_no_memory(tw);
}

static tw_status read_snapshot(tw_context *tw, const char *path, tw_snapshot **snapshot)
{
    byte_array bytes = {0};
    struct error error;

    *snapshot = snapshot_new(tw->world, HOST_OWNER);
    tw_status status = *snapshot ? file_read_marked(path, ENVELOPE_MAGIC, &bytes, &error)
                                 : error_no_memory(&error);
    if (!status)
        status = snapshot_adopt(*snapshot, &bytes, path, &error);
    array_free(&bytes);
    if (!status)
        return TW_OK;
    snapshot_free(*snapshot);
    *snapshot = NULL;
    return context_refuse(tw, &error);
}

tw_status tw_load_snapshot(tw_context *tw, const char *path, uint32_t flags)
{
    tw_snapshot *snapshot = NULL;

    if (!snapshots_allow(tw, __func__))
        return TW_MISUSE;
    if (!path)
        return calls_misuse(context_calls(tw), __func__, "the path is null");

    tw_status status = read_snapshot(tw, path, &snapshot);
    if (!status)
        status = tw_restore_snapshot(tw, snapshot, flags);
    snapshot_free(snapshot);
    return status;
}

tw_status tw_set_start_snapshot(tw_context *tw, const char *path, uint32_t flags)
{
    tw_snapshot *snapshot = NULL;

    if (tw->author->owner != HOST_OWNER || tw->world->stage != STAGE_BUILDING)
        return calls_misuse(context_calls(tw), __func__,
                            "only for the program that owns the world, before the start");
    if (!path || (flags & ~(uint32_t)TW_ALLOW_DROPPING))
        return calls_misuse(context_calls(tw), __func__, "the path is null, or a flag is unknown");

    const tw_status status = read_snapshot(tw, path, &snapshot);
    if (!status)
        snapshots_set_start(snapshot, flags);
    return status;
}
