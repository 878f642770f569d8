#include "bus/bus.h"

/* Each array goes to all its listeners before the next, so it is small enough to stay in the cache.
 * It is a number of events, not of bytes, so that no change of layout changes the order. */
enum { ARRAY_LENGTH = 1024 };

struct round {
    struct bus *bus;
    uint64_t newest; /* subscriptions after this one wait for the next delivery */
    const tw_context *only;
    bool despite_failure;
};

static bool hears(const struct round *round, const struct listener *listener)
{
    const struct subscription *subscription = &listener->subscription;

    return !subscription->disposed && subscription->id <= round->newest &&
           (!round->only || subscription->callback.context == round->only) &&
           (round->despite_failure || !calls_failed(round->bus->calls));
}

static void call(struct bus *bus, struct listener *listener, struct delivery_view *view,
                 uint64_t delivery)
{
    const struct callback *callback = &listener->subscription.callback;
    struct frame frame;

    if (listener->flags & TW_ONCE)
        subscriptions_dispose(bus->subscriptions, &listener->subscription);
    view->events.context = callback->context;
    view->events.data = callback->data;
    calls_enter_subscriber(bus->calls, &frame, callback->author, IN_SIMULATION,
                           &listener->subscription, delivery);
    ((tw_event_fn *)callback->function)(callback->context, &view->events);
    calls_leave(bus->calls);
}

static void narrow(struct delivery_view *part, const struct delivery_view *whole, size_t index)
{
    const char *payloads = whole->events.payloads;

    part->events.payloads = payloads ? payloads + index * whole->event->layout.bytes : NULL;
    part->events.targets = whole->events.targets ? whole->events.targets + index : NULL;
    part->first = whole->first + index;
    part->events.count = 1;
}

/* One event, to the untargeted listeners and those of its target, merged in order. */
static void deliver_one(const struct round *round, struct delivery_view *view)
{
    struct bus *bus = round->bus;
    const uint64_t delivery = calls_new_delivery(bus->calls);
    const tw_entity *target = view->events.targets;
    const struct sorted_list *chain = target ? map_get(&bus->by_target, entity_key(*target)) : NULL;
    const struct link *general = link_first(&view->event->listeners);
    const struct link *targeted = link_first(chain);

    while (general || targeted) {
        const bool is_targeted =
            targeted && (!general || subscription_precedes(&targeted->listener->subscription,
                                                           &general->listener->subscription));
        const struct link **next = is_targeted ? &targeted : &general;
        struct listener *listener = (*next)->listener;

        *next = link_next(*next);
        if (is_targeted &&
            (!store_is_alive(bus->store, *target) ||
             !pattern_matches(listener->subscription.topic, view->event->layout.name)))
            continue;
        if (hears(round, listener))
            call(bus, listener, view, delivery);
    }
}

static void deliver_array(const struct round *round, struct delivery_view *view)
{
    const uint64_t delivery = calls_new_delivery(round->bus->calls);
    struct delivery_view part = *view;

    for (const struct link *link = link_first(&view->event->listeners); link;
         link = link_next(link)) {
        struct listener *listener = link->listener;

        if ((listener->flags & (TW_ARRAYS | TW_ONCE)) == TW_ARRAYS) {
            if (hears(round, listener))
                call(round->bus, listener, view, delivery);
            continue;
        }
        for (size_t i = 0; i < view->events.count && hears(round, listener); i++) {
            narrow(&part, view, i);
            call(round->bus, listener, &part, delivery);
        }
    }
}

void bus_emit(struct bus *bus, const struct emission *emission)
{
    struct event *event = emission->event;
    const struct round round = {bus, bus->subscriptions->last_id, emission->only,
                                emission->despite_failure};
    const struct post_run run = {.author = bus->calls->frame->author, .site = emission->site};
    struct delivery_view view = {
        .events.type = &event->layout,
        .events.payloads = event->layout.bytes ? emission->payload : NULL,
        .events.targets = tw_is_null(emission->target) ? NULL : &emission->target,
        .events.count = 1,
        .event = event,
        .run = &run,
        .runs_end = &run + 1,
    };
    const unsigned depth = !event->builtin;

    if (bus->depth + depth > MAX_EMIT_DEPTH) {
        calls_blame(bus->calls, TW_FAILED, "tw_emit",
                    "event \"%s\" is nested more than %d emits deep; post it instead",
                    event->layout.name, MAX_EMIT_DEPTH);
        return;
    }
    bus->depth += depth;
    subscriptions_hold(bus->subscriptions);
    deliver_one(&round, &view);
    subscriptions_release(bus->subscriptions);
    bus->depth -= depth;
}

/* How many of the `count` posts that start the view can go out as one array. */
static size_t array_length(const struct bus *bus, const struct delivery_view *view, size_t count)
{
    const tw_entity *targets = view->events.targets;

    if (!view->event->array_listeners)
        return 1;
    count = smaller(count, ARRAY_LENGTH);
    for (size_t i = 0; targets && bus->by_target.count && i < count; i++) {
        if (map_find(&bus->by_target, entity_key(targets[i])))
            return larger(i, 1);
    }
    return count;
}

/* Delivers `count` posts of one event, which start with `run` and may span more runs. */
static void deliver_stretch(const struct round *round, const struct post_run *run, size_t count)
{
    const struct posts *posts = &round->bus->delivering;
    struct delivery_view view = {
        .events.type = &run->event->layout,
        .event = run->event,
        .run = run,
        .runs_end = posts->runs.items + posts->runs.count,
    };

    if (!run->event->listeners.first && !(run->targeted && round->bus->by_target.count))
        return;
    for (size_t done = 0; done < count && !calls_failed(round->bus->calls);) {
        view.first = run->first + done;
        while (view.run + 1 < view.runs_end && view.run[1].first <= view.first)
            view.run++;
        view.events.payloads = posts_payloads(posts, run, done);
        view.events.targets = posts_targets(posts, run, done);
        view.events.count = array_length(round->bus, &view, count - done);
        done += view.events.count;
        if (view.events.count == 1)
            deliver_one(round, &view);
        else
            deliver_array(round, &view);
    }
}

void bus_deliver(struct bus *bus, struct posts *posts)
{
    const struct round round = {.bus = bus, .newest = bus->subscriptions->last_id};
    struct posts *due = &bus->delivering;

    posts_swap(posts, due);
    subscriptions_hold(bus->subscriptions);
    for (size_t next = 0; next < due->runs.count;) {
        const struct post_run *run = &due->runs.items[next];
        size_t count = 0;

        while (next < due->runs.count && due->runs.items[next].event == run->event &&
               due->runs.items[next].targeted == run->targeted)
            count += posts_in_run(due, next++);
        if (run->event)
            deliver_stretch(&round, run, count);
    }
    subscriptions_release(bus->subscriptions);
    posts_clear(due);
    /* The storage that has just been used is the one that is large enough, and in the cache. */
    if (!posts->count)
        posts_swap(posts, due);
}

const tw_origin *delivery_origin(struct delivery_view *view, size_t index)
{
    const struct post_run *run = view->run;

    /* The last run that starts at or before the event. */
    for (const struct post_run *end = view->runs_end; end - run > 1;) {
        const struct post_run *middle = run + (end - run) / 2;

        if (middle->first <= view->first + index)
            run = middle;
        else
            end = middle;
    }
    view->origin = (tw_origin){run->author->plugin, run->author->name, run->site};
    return &view->origin;
}
