/* The submissions that a plugin asks for. */
#include "change/watching.h"
#include "entity/queries.h"
#include "tick/state.h"

#include <tickwell/transfer.h>

static bool may_submit(tw_context *tw, const char *call)
{
    struct calls *calls = context_calls(tw);
    const tw_world *world = tw->world;

    if (!calls_allow(calls, NO_SUBMIT | NO_CHANGES | IN_JOB, call))
        return false;
    if (world->stage < STAGE_RUNNING || world->stage == STAGE_STOPPED || !world->changes.started)
        calls_misuse(calls, call, "the world is not running");
    else if (world->changes.submitting)
        calls_misuse(calls, call, "not allowed inside a submission");
    else if (thread_is_iterating(tw->thread, NULL))
        calls_misuse(calls, call, "not allowed inside an iteration; end it with tw_stop");
    else
        return true;
    return false;
}

tw_status tw_submit(tw_context *tw)
{
    return may_submit(tw, __func__) ? world_submit(tw->world) : TW_MISUSE;
}

tw_status tw_submit_and_deliver(tw_context *tw, tw_target_fn *is_due, void *data)
{
    const struct post_filter filter = {is_due, tw, data};

    if (!may_submit(tw, __func__))
        return TW_MISUSE;
    if (tw->world->ticking->bus.delivering.count)
        return world_submit(tw->world);
    return world_submit_and_deliver(tw->world, is_due ? &filter : NULL);
}

static void show_doomed(tw_context *tw, tw_doomed_fn *doomed, void *data)
{
    const struct commands *commands = changes_commands(&tw->world->changes);
    struct frame frame;

    calls_enter_visitor(context_calls(tw), &frame);
    for (size_t r = 0; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        for (size_t i = 0; run->operation == OP_DESTROY && i < run->count; i++)
            doomed(tw, run_entity(commands, run, i), data);
    }
    calls_leave(context_calls(tw));
}

tw_status tw_apply_policies(tw_context *tw, bool *has_acted, tw_doomed_fn *doomed, void *data)
{
    struct changes *changes = &tw->world->changes;
    bool unwanted = false;

    has_acted = has_acted ? has_acted : &unwanted;
    *has_acted = false;
    if (!may_submit(tw, __func__))
        return TW_MISUSE;
    if (changes_are_watched(changes) && !links_apply_policies(changes, has_acted))
        return watching_fail(changes);
    if (doomed)
        show_doomed(tw, doomed, data);
    return world_status(tw->world);
}

tw_status tw_compact(tw_context *tw)
{
    const tw_status status = may_submit(tw, __func__) ? world_submit(tw->world) : TW_MISUSE;

    if (status == TW_OK) {
        changes_compact(&tw->world->changes);
        store_compact(changes_store(&tw->world->changes));
    }
    return status;
}
