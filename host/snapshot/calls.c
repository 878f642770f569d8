/* The SDK's calls on snapshots, which act now or wait for the end of the tick. */
#include "snapshot/state.h"

#include "entity/queries.h"
#include "tick/ticking.h"

struct request {
    tw_context *tw;
    tw_snapshot *snapshot;
    uint32_t flags;
    tw_status (*work)(const struct request *request, struct error *error);
};

bool snapshots_allow_objects(tw_context *tw, const char *call)
{
    if (!calls_allow(context_calls(tw), IN_JOB, call))
        return false;

    const struct snapshots *snapshots = snapshots_of(tw->world);
    if (!snapshots || !snapshots->working)
        return true;
    calls_misuse(context_calls(tw), call, "not allowed in a hook that a snapshot has called");
    return false;
}

bool snapshots_allow(tw_context *tw, const char *call)
{
    if (!snapshots_allow_objects(tw, call))
        return false;
    if (tw->world->stage == STAGE_RUNNING || tw->world->stage == STAGE_STOPPING)
        return true;
    calls_misuse(context_calls(tw), call, "the world has not started, or has been shut down");
    return false;
}

static bool is_usable(tw_context *tw, const tw_snapshot *snapshot, uint32_t flags, const char *call)
{
    if (!snapshot || snapshot->world != tw->world)
        calls_misuse(context_calls(tw), call, "the snapshot is null or belongs to another world");
    else if (flags & ~(uint32_t)(TW_PORTABLE | TW_ALLOW_DROPPING | TW_WITHOUT_ENTITIES))
        calls_misuse(context_calls(tw), call, "it has flags that this Tickwell does not know");
    else
        return true;
    return false;
}

bool snapshot_can_take_now(const tw_world *world)
{
    return !world->changes.submitting && !world->changes.graveyard.releasing &&
           (!ticking_is_in_tick(world) || ticking_step_is_complete(world));
}

static void let_go(tw_snapshot *snapshot)
{
    snapshot->waiting--;
    if (snapshot->abandoned)
        snapshot_free(snapshot);
}

static void discard_request(void *data)
{
    struct request *request = data;

    let_go(request->snapshot);
    memory_free(request);
}

static void run_request(tw_world *world, void *data)
{
    const struct request *request = data;
    struct error error;

    if (request->work(request, &error)) {
        context_refuse(request->tw, &error);
        log_line(&world->logger, TW_ERROR, request->tw->author->plugin, "%s", error.message);
    }
    discard_request(data);
}

/* The request holds the snapshot even when it is served at once, as a handler may free it. */
static tw_status serve(const struct request *request, bool now)
{
    struct error error;

    request->snapshot->waiting++;
    if (now) {
        const tw_status status = request->work(request, &error);

        let_go(request->snapshot);
        return status ? context_refuse(request->tw, &error) : TW_OK;
    }

    const struct deferred work = {run_request, discard_request,
                                  memory_duplicate(request, sizeof *request),
                                  request->tw->author->owner};
    if (!work.data)
        let_go(request->snapshot);
    else if (ticking_defer(request->tw->world, &work))
        return TW_OK;
    return context_no_memory(request->tw);
}

static tw_status take(const struct request *request, struct error *error)
{
    if (snapshot_take(request->tw->world, request->snapshot, request->flags, error))
        return error_prefix(error, "cannot take a snapshot: ");
    return TW_OK;
}

static tw_status restore(const struct request *request, struct error *error)
{
    return snapshot_deserialize(request->tw->world, request->snapshot, request->flags, error);
}

tw_snapshot *tw_snapshot_new(tw_context *tw)
{
    if (!snapshots_allow_objects(tw, __func__))
        return NULL;

    tw_snapshot *snapshot = snapshot_new(tw->world, tw->author->owner);
    if (!snapshot)
        context_no_memory(tw);
    return snapshot;
}

void tw_snapshot_free(tw_context *tw, tw_snapshot *snapshot)
{
    if (snapshot && snapshots_allow_objects(tw, __func__) && is_usable(tw, snapshot, 0, __func__))
        snapshot_free(snapshot);
}

tw_status tw_take_snapshot(tw_context *tw, tw_snapshot *snapshot, uint32_t flags)
{
    if (!snapshots_allow(tw, __func__) || !is_usable(tw, snapshot, flags, __func__))
        return TW_MISUSE;
    return serve(&(struct request){tw, snapshot, flags, take}, snapshot_can_take_now(tw->world));
}

tw_status tw_restore_snapshot(tw_context *tw, tw_snapshot *snapshot, uint32_t flags)
{
    if (!snapshots_allow(tw, __func__) || !is_usable(tw, snapshot, flags, __func__))
        return TW_MISUSE;

    struct error error;
    if (context_is_shut_out(tw) && world_check_seal(tw->world, "restore a snapshot", &error))
        return context_refuse(tw, &error);

    const bool now = !ticking_is_busy(tw->world);
    if (now && thread_is_iterating(tw->thread, NULL))
        return calls_misuse(context_calls(tw), __func__, "not allowed inside an iteration");
    return serve(&(struct request){tw, snapshot, flags, restore}, now);
}

bool tw_snapshot_step(const tw_snapshot *snapshot, uint64_t *step)
{
    struct error error;

    if (!snapshot || !snapshot->bytes.count)
        return false;

    struct reader reader = snapshot_reader(snapshot, &error);
    if (step)
        *step = read_number(&reader);
    return true;
}

const void *tw_snapshot_bytes(const tw_snapshot *snapshot, size_t *size)
{
    const bool has_bytes = snapshot && snapshot->purpose == FOR_FILE && snapshot->bytes.count;

    if (size)
        *size = has_bytes ? snapshot->bytes.count : 0;
    return has_bytes ? snapshot->bytes.items : NULL;
}

tw_status tw_snapshot_from_bytes(tw_context *tw, tw_snapshot *snapshot, const void *bytes,
                                 size_t size)
{
    byte_array copy = {0};
    struct error error;

    if (!snapshots_allow_objects(tw, __func__) || !is_usable(tw, snapshot, 0, __func__))
        return TW_MISUSE;
    if (size && !bytes)
        return calls_misuse(context_calls(tw), __func__, "the bytes are null");

    const tw_status status = array_append(&copy, bytes, size)
                                 ? snapshot_adopt(snapshot, &copy, NULL, &error)
                                 : error_no_memory(&error);
    array_free(&copy);
    return status ? context_refuse(tw, &error) : TW_OK;
}
