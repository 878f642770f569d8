/* Subscribing observers, monitors and debug hooks, and disposing of any subscription. */
#include "entity/observing.h"
#include "base/descriptor.h"
#include "base/namesakes.h"
#include "base/text.h"
#include "change/hooks.h"
#include "change/monitors.h"
#include "context/world.h"
#include "entity/queries.h"

static const tw_subscription no_subscription;

static const char *event_name(tw_lifecycle event)
{
    static const char *const names[] = {[TW_ADDED] = "added",
                                        [TW_REMOVED] = "removed",
                                        [TW_MOVED] = "moved",
                                        [TW_MODIFIED] = "modified"};

    return (size_t)event < COUNT_OF(names) ? names[event] : NULL;
}

/* Names a callback that was given no name, as in "fish.removed(Fish, Meal)". */
static struct author *describe(tw_context *tw, const char *kind, const char *verb,
                               const char *topic)
{
    char *name = text_format("%s(%s)", verb, topic ? topic : "");
    struct author *author = name ? context_author(tw, kind, name) : NULL;

    if (!name)
        calls_no_memory(context_calls(tw), NULL);
    memory_free(name);
    return author;
}

static tw_subscription checked(tw_context *tw, tw_subscription subscription, const char *call)
{
    if (!subscription.id)
        calls_no_memory(context_calls(tw), call);
    return subscription;
}

/* Without a callback, the observer is a monitor's. */
static tw_subscription subscribe(tw_context *tw, const struct observer *model, const char *scope,
                                 enum query_kind kind, bool is_unnamed, const char *call)
{
    struct changes *changes = &tw->world->changes;
    struct error error;
    tw_query *query = context_query(tw, scope, kind, model->subscription.callback.author, &error);

    if (!query) {
        context_fail(tw, call, &error);
        return no_subscription;
    }

    query->needs_watched = model->events & EVENT_BIT(TW_MODIFIED);
    if (query->needs_watched && query->resolved && query_resolve(query, &error)) {
        query_free(query);
        context_fail(tw, call, &error);
        return no_subscription;
    }

    struct observer *observer = memory_duplicate(model, sizeof *model);
    if (!observer ||
        (!model->subscription.callback.function && !monitor_attach(changes, observer))) {
        memory_free(observer);
        query_free(query);
        return checked(tw, no_subscription, call);
    }
    observer->scope = query;

    tw_subscription subscription = observers_add(changes, observer);
    if (is_unnamed)
        subscription = namesakes_enrol(&tw->world->subscriptions, subscription, 0);
    checked(tw, subscription, call);
    if (tw->world->stage > STAGE_INITIALISING)
        observers_report_existing(changes);
    return subscription;
}

tw_subscription context_observe(tw_context *tw, const tw_observer_desc *desc, struct author *author,
                                bool automatic)
{
    const struct observer model = {
        .subscription = {.callback = {(void (*)(void))desc->handler, desc->data, tw, author},
                         .priority = desc->priority,
                         .automatic = automatic},
        .events = EVENT_BIT(desc->event),
        .awaits_existing = desc->flags & TW_EXISTING,
    };

    return subscribe(tw, &model, desc->scope, desc->flags & TW_EXACT ? QUERY_EXACT : QUERY_SCOPE,
                     !desc->name, "tw_observe");
}

static const char *fault_in(const tw_observer_desc *desc)
{
    if (!event_name(desc->event))
        return "event must be TW_ADDED, TW_REMOVED, TW_MOVED or TW_MODIFIED";
    if (!desc->handler)
        return "handler is null";
    if (desc->flags & ~(uint32_t)(TW_EXACT | TW_EXISTING))
        return "flags has bits that this Tickwell does not know";
    return (desc->flags & TW_EXISTING) && desc->event != TW_ADDED ? "TW_EXISTING is for TW_ADDED"
                                                                  : NULL;
}

tw_subscription tw_register_observer(tw_context *tw, const tw_observer_desc *desc)
{
    tw_observer_desc copy;
    const char *fault =
        descriptor_read(&copy, sizeof copy, desc) ? fault_in(&copy) : BAD_DESCRIPTOR;

    if (fault)
        calls_misuse(context_calls(tw), "tw_observe", "%s", fault);
    if (fault || !calls_allow(context_calls(tw), IN_JOB, "tw_observe"))
        return no_subscription;

    struct author *author = copy.name
                                ? context_author(tw, "observer", copy.name)
                                : describe(tw, "observer", event_name(copy.event), copy.scope);
    return author ? context_observe(tw, &copy, author, false) : no_subscription;
}

tw_subscription tw_observe(tw_context *tw, tw_lifecycle event, const char *scope,
                           tw_batch_fn *handler)
{
    return tw_register_observer(
        tw, TW_DESC(tw_observer_desc, .event = event, .scope = scope, .handler = handler));
}

tw_subscription tw_monitor(tw_context *tw, const char *scope)
{
    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return no_subscription;

    const struct observer model = {
        .subscription.callback = {.context = tw,
                                  .author = describe(tw, "monitor", "monitor", scope)},
        .events = EVENT_BIT(TW_ADDED) | EVENT_BIT(TW_REMOVED),
        .awaits_existing = true,
    };
    return model.subscription.callback.author
               ? subscribe(tw, &model, scope, QUERY_SCOPE, false, __func__)
               : no_subscription;
}

void tw_drain(tw_context *tw, tw_subscription monitor, tw_batch_fn *on_exit, tw_batch_fn *on_enter,
              void *data)
{
    struct calls *calls = context_calls(tw);

    if (!calls_allow(calls, IN_JOB, __func__))
        return;

    struct subscription *found = subscriptions_find(&tw->world->subscriptions, monitor);
    if (!found)
        return;

    struct monitor *kept =
        found->kind == &monitor_kind ? ((struct observer *)found)->monitor : NULL;
    if (!kept)
        calls_misuse(calls, __func__, "the subscription is not a monitor");
    else if (tw->world->changes.submitting || kept->is_draining)
        calls_misuse(calls, __func__,
                     "not allowed in an observer, or in the monitor's own handlers");
    else if (thread_may_ask(tw->thread, kept->observer->scope, __func__))
        monitor_drain(kept, on_exit, on_enter, &(tw_batch){.context = tw, .data = data});
}

tw_subscription tw_debug_hook_type(tw_context *tw, tw_lifecycle event, const tw_type *type,
                                   tw_hook_fn *hook)
{
    static const char call[] = "tw_debug_hook";
    struct calls *calls = context_calls(tw);
    const struct type *known =
        calls_allow(calls, IN_JOB, call) ? thread_type(tw->thread, type, call) : NULL;

    if (!known)
        return no_subscription;
    if (!hook || (event != TW_ADDED && event != TW_REMOVED)) {
        calls_misuse(calls, call, "it needs a hook, and TW_ADDED or TW_REMOVED");
        return no_subscription;
    }

    const struct hook model = {
        .subscription = {.callback = {(void (*)(void))hook, NULL, tw,
                                      describe(tw, "debug hook", event_name(event),
                                               known->layout.name)},
                         .topic = text_intern(&tw->world->authors.texts, known->layout.name),
                         .automatic = true /* under NDEBUG a plugin has no handle to dispose */},
        .type = known,
        .operation = event == TW_ADDED ? OP_ADD : OP_REMOVE,
    };
    const bool complete = model.subscription.callback.author && model.subscription.topic;
    return checked(tw, complete ? hooks_add(&tw->world->changes, &model) : no_subscription, call);
}

void tw_dispose(tw_context *tw, tw_subscription subscription)
{
    struct subscriptions *all = &tw->world->subscriptions;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return;
    subscriptions_dispose(all, subscriptions_find(all, subscription));
    monitors_release_values(&tw->world->changes);
}

tw_subscription tw_group(tw_context *tw)
{
    const struct callback owner = {.context = tw, .author = tw->author};

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return no_subscription;
    return checked(tw, subscriptions_add_group(&tw->world->subscriptions, &owner), __func__);
}

tw_subscription tw_gather(tw_context *tw, tw_subscription group, tw_subscription member)
{
    struct subscriptions *all = &tw->world->subscriptions;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return member;

    struct subscription *found = subscriptions_find(all, group);
    if (!group.id || (found && found->kind != &group_kind))
        calls_misuse(context_calls(tw), __func__, "the group is not from tw_group");
    else
        subscriptions_gather(all, found, subscriptions_find(all, member));
    return member;
}
