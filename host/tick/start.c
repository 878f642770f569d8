/* The short way for a plugin to fill a new world. */
#include "context/world.h"

#include <tickwell/events.h>

union start {
    tw_start_fn *function;
    void *data;
};

static void start_if_fresh(tw_context *tw, const tw_events *events)
{
    const tw_ready *ready = events->payloads;

    if (ready->reason == TW_READY_FRESH)
        (union start){.data = events->data}.function(tw);
}

tw_status tw_on_start(tw_context *tw, tw_start_fn *start)
{
    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!start)
        return calls_misuse(context_calls(tw), __func__, "the function is null");

    const tw_subscriber_desc *desc =
        TW_DESC(tw_subscriber_desc, .event = TW_READY, .name = "start", .handler = start_if_fresh,
                .data = (union start){start}.data);
    struct subscription *subscription =
        subscriptions_find(&tw->world->subscriptions, tw_register_subscriber(tw, desc));
    if (!subscription)
        return TW_NO_MEMORY;
    subscription->automatic = true;
    return TW_OK;
}
