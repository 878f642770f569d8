/* The submissions that a plugin asks for. */
#include "entity/queries.h"
#include "tick/state.h"

#include <tickwell/transfer.h>

static tw_status submit_by_hand(tw_context *tw, const char *call, bool delivers)
{
    struct calls *calls = context_calls(tw);
    tw_world *world = tw->world;

    if (!calls_allow(calls, NO_SUBMIT | NO_CHANGES | IN_JOB, call))
        return TW_MISUSE;
    if (world->stage < STAGE_RUNNING || world->stage == STAGE_STOPPED || !world->changes.started)
        return calls_misuse(calls, call, "the world is not running");
    if (world->changes.submitting)
        return calls_misuse(calls, call, "not allowed inside a submission");
    if (thread_is_iterating(tw->thread, NULL))
        return calls_misuse(calls, call, "not allowed inside an iteration; end it with tw_stop");
    return delivers && !world->ticking->bus.delivering.count ? world_submit_and_deliver(world)
                                                             : world_submit(world);
}

tw_status tw_submit(tw_context *tw)
{
    return submit_by_hand(tw, __func__, false);
}

tw_status tw_submit_and_deliver(tw_context *tw)
{
    return submit_by_hand(tw, __func__, true);
}

tw_status tw_compact(tw_context *tw)
{
    const tw_status status = submit_by_hand(tw, __func__, false);

    if (status == TW_OK) {
        changes_compact(&tw->world->changes);
        store_compact(changes_store(&tw->world->changes));
    }
    return status;
}
