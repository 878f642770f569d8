/* The bus as plugins see it. */
#include "base/descriptor.h"
#include "base/namesakes.h"
#include "base/text.h"
#include "reflect/layout.h"
#include "tick/state.h"

void outbox_forget_types(struct outbox *outbox)
{
    posts_close(&outbox->posts);
    map_clear(&outbox->events);
}

void outbox_free(struct outbox *outbox)
{
    posts_free(&outbox->posts);
    map_free(&outbox->events);
}

static tw_status register_event(tw_context *tw, const tw_type *type, const char *call)
{
    struct ticking *ticking = tw->world->ticking;
    enum registration outcome = EVENT_JOINED;
    struct error error;

    if (!context_may_register(tw, call))
        return TW_MISUSE;

    struct event *event = events_register(&ticking->bus.events, type, tw->author, &outcome, &error);
    if (!event)
        return context_fail(tw, call, &error);
    if (outcome == EVENT_RESHAPED)
        posts_drop_event(&ticking->outbox.posts, event);
    if (outcome == EVENT_CREATED && !bus_introduce(&ticking->bus, event))
        return calls_no_memory(context_calls(tw), call);
    return TW_OK;
}

tw_status tw_register_event_type(tw_context *tw, const tw_type *type)
{
    return register_event(tw, type, "tw_event");
}

const tw_type *tw_event_by_name(tw_context *tw, const char *name)
{
    const struct event *event = name ? events_find(&tw->world->ticking->bus.events, name) : NULL;

    return event ? &event->layout : NULL;
}

const tw_type *tw_event_at(tw_context *tw, size_t index)
{
    const struct event *event = events_at(&tw->world->ticking->bus.events, index);

    return event ? &event->layout : NULL;
}

NEVER_INLINE static struct event *look_up(tw_context *tw, const tw_type *type, const char *call)
{
    struct error error;
    struct event *event = events_resolve(&tw->world->ticking->bus.events, type, &error);

    if (event)
        (void)map_put(&context_outbox(tw)->events, (uintptr_t)type, event); /* only a cache */
    else
        calls_misuse(context_calls(tw), call, "%s", error.message);
    return event;
}

static struct event *event_of(tw_context *tw, const tw_type *type, const char *call)
{
    struct event *event = map_get(&context_outbox(tw)->events, (uintptr_t)type);

    return event ? event : look_up(tw, type, call);
}

static const char *fault_of(const tw_subscriber_desc *desc)
{
    if (!desc->handler)
        return "the handler is null";
    if (!desc->event == !desc->type)
        return "give either the event's name or its type";
    if (desc->event && !layout_name_is_valid(desc->event))
        return "an event's name has 1 to 255 bytes, without spaces or any of ,|!? and is not "
               "\"mut\" or \"changed\"";
    if ((desc->flags & ~(uint32_t)(TW_ONCE | TW_ARRAYS)) || desc->reserved)
        return "`flags` or `reserved` has a bit that this Tickwell does not know";
    return NULL;
}

/* While plugins initialise, a name is checked once all have. */
static bool check_topic(tw_context *tw, const tw_subscriber_desc *desc, const char *call)
{
    const struct events *events = &tw->world->ticking->bus.events;
    const bool registering = tw->world->stage < STAGE_RUNNING;
    struct error error;

    if (desc->type)
        return registering ? register_event(tw, desc->type, call) == TW_OK
                           : event_of(tw, desc->type, call) != NULL;
    if (registering || strchr(desc->event, '*') || events_find(events, desc->event))
        return true;
    events_unknown(events, desc->event, &error);
    context_fail(tw, call, &error);
    return false;
}

static tw_subscription subscribe(tw_context *tw, const tw_subscriber_desc *desc, const char *call)
{
    struct calls *calls = context_calls(tw);
    const char *fault = fault_of(desc);
    tw_subscription handle = {0};

    if (fault)
        calls_misuse(calls, call, "%s", fault);
    if (fault || !calls_allow(calls, IN_JOB, call) || !check_topic(tw, desc, call))
        return handle;

    const char *topic = desc->type ? desc->type->name : desc->event;
    struct author *author = context_author(tw, "handler", desc->name ? desc->name : topic);
    const struct listener model = {
        .subscription.callback = {(void (*)(void))desc->handler, desc->data, tw, author},
        .subscription.topic = text_intern(&tw->world->authors.texts, topic),
        .subscription.priority = desc->priority,
        .target = desc->target,
        .flags = desc->flags,
    };
    if (author && model.subscription.topic)
        handle = bus_listen(&tw->world->ticking->bus, &model);
    if (handle.id && !desc->name)
        handle = namesakes_enrol(&tw->world->subscriptions, handle, entity_key(desc->target));
    if (!handle.id)
        calls_no_memory(calls, call);
    return handle;
}

tw_subscription tw_subscribe(tw_context *tw, const char *event, tw_event_fn *handler)
{
    return subscribe(tw, TW_DESC(tw_subscriber_desc, .event = event, .handler = handler), __func__);
}

tw_subscription tw_on_type(tw_context *tw, const tw_type *type, tw_event_fn *handler)
{
    return subscribe(tw, TW_DESC(tw_subscriber_desc, .type = type, .handler = handler), "tw_on");
}

tw_subscription tw_register_subscriber(tw_context *tw, const tw_subscriber_desc *desc)
{
    tw_subscriber_desc copy;

    if (descriptor_read(&copy, sizeof copy, desc))
        return subscribe(tw, &copy, __func__);
    calls_misuse(context_calls(tw), __func__, BAD_DESCRIPTOR);
    return (tw_subscription){0};
}

NEVER_INLINE static const void *check_payload(const tw_events *events, const tw_type *type)
{
    struct event *event = ((const struct delivery_view *)events)->event;
    struct error error;

    if (layout_check(type, &error) != TW_OK) {
        calls_misuse(context_calls(events->context), "tw_payload", "%s", error.message);
        return thread_scratch(events->context->thread, events->count, event->layout.bytes);
    }
    if (layout_equal(&event->layout, type, &error)) {
        event->last_payload = type;
        return events->payloads;
    }
    /* A frame event that has gained a payload still serves those who knew it without. */
    if (event->builtin && !type->bytes)
        return NULL;
    calls_misuse(context_calls(events->context), "tw_payload",
                 "event \"%s\" does not have the layout of \"%s\": %s", event->layout.name,
                 type->name, error.message);
    return thread_scratch(events->context->thread, events->count, type->bytes);
}

const void *tw_payload_type(const tw_events *events, const tw_type *type)
{
    if (LIKELY(type && type == ((const struct delivery_view *)events)->event->last_payload))
        return events->payloads;
    return check_payload(events, type);
}

const tw_origin *tw_event_origin(const tw_events *events, size_t index)
{
    if (index >= events->count) {
        calls_misuse(context_calls(events->context), __func__, "there is no event %zu among %zu",
                     index, events->count);
        index = 0;
    }
    return delivery_origin((struct delivery_view *)events, index);
}

/* What the embedding program sends between ticks is not the simulation's own doing. */
static void tell_if_outside(tw_world *world, enum outside_kind kind, const struct event *event,
                            tw_entity target, const void *payload)
{
    const struct outside_item item = {kind,   0,       event->layout.name,
                                      target, payload, event->layout.bytes};

    if (world->stage == STAGE_RUNNING && !ticking_is_busy(world))
        PROBE(&world->ticking->probes, .kind = PROBE_OUTSIDE, .item = &item,
              .type = &event->layout);
}

void events_emit(tw_world *world, const struct emission *emission)
{
    struct ticking *ticking = world->ticking;

    if (UNLIKELY(ticking->probes.count)) {
        tell_if_outside(world, OUTSIDE_EMIT, emission->event, emission->target, emission->payload);
        PROBE(&ticking->probes, .kind = PROBE_EMIT, .author = world->thread.calls.frame->author,
              .type = &emission->event->layout, .payload = emission->payload,
              .target = emission->target, .site = emission->site);
    }
    bus_emit(&ticking->bus, emission);
}

void tw_emit_type(tw_context *tw, tw_entity target, const tw_type *type, const void *payload,
                  const char *site)
{
    struct calls *calls = context_calls(tw);
    struct event *event =
        calls_allow(calls, NO_CHANGES | IN_JOB, "tw_emit") ? event_of(tw, type, "tw_emit") : NULL;
    void *zeroes = NULL;

    if (!event)
        return;
    if (!payload)
        payload = event->layout.defaults;
    if (!payload && event->layout.bytes) {
        zeroes = memory_aligned(1, event->layout.bytes);
        if (!zeroes) {
            calls_no_memory(calls, "tw_emit");
            return;
        }
        payload = memset(zeroes, 0, event->layout.bytes);
    }
    events_emit(tw->world, &(struct emission){event, target, payload, site, NULL, false});
    memory_free(zeroes);
}

static bool append(struct calls *calls, struct posts *posts, const struct post_run *model,
                   const tw_entity *targets, const void *payloads, size_t count)
{
    const tw_status status = posts_append(posts, model, targets, payloads, count);

    if (status == TW_NO_MEMORY)
        calls_no_memory(calls, "tw_post");
    else if (status != TW_OK)
        calls_blame(calls, status, "tw_post",
                    "too many posts before one sync: \"%s\" would pass the limit of %d, or 1 GiB",
                    model->event->layout.name, MAX_POSTS);
    return status == TW_OK;
}

bool events_post(tw_world *world, const struct post_run *model, const tw_entity *targets,
                 const void *payloads, size_t count)
{
    struct ticking *ticking = world->ticking;
    struct posts *posts = &ticking->outbox.posts;
    struct post_run run = *model;

    run.site = changes_site(&world->changes, model->site);
    if (!append(&world->thread.calls, posts, &run, targets, payloads, count))
        return false;
    for (size_t i = 0; ticking->probes.count && i < count; i++) {
        const size_t before = posts_in_run(posts, posts->runs.count - 1) - count;
        const void *payload = posts_payloads(posts, &array_last(&posts->runs), before + i);
        const tw_entity target = run.targeted ? targets[i] : tw_null();

        tell_if_outside(world, OUTSIDE_POST, run.event, target, payload);
        PROBE(&ticking->probes, .kind = PROBE_POST, .author = run.author,
              .type = &run.event->layout, .payload = payload, .target = target, .site = run.site);
    }
    return true;
}

NEVER_INLINE static void post_first(tw_context *tw, tw_entity target, const tw_type *type,
                                    const void *payload, const char *site)
{
    struct calls *calls = context_calls(tw);
    struct posts *posts = &context_outbox(tw)->posts;

    if (calls_out_of_memory(calls))
        return;

    const struct post_run model = {
        .event = calls_allow(calls, NO_CHANGES, "tw_post") ? event_of(tw, type, "tw_post") : NULL,
        .author = calls->frame->author,
        .site = site,
        .targeted = !tw_is_null(target),
    };

    if (!model.event)
        return;

    const bool unwatched = tw->thread->job ? append(calls, posts, &model, &target, payload, 1)
                                           : events_post(tw->world, &model, &target, payload, 1) &&
                                                 !tw->world->ticking->probes.count;
    /* The tray takes a payload just where the event has data; it cannot fill in defaults. */
    if (unwatched && !payload == !type->bytes) {
        posts_open(posts, &(tw_tray_){.request = tw_post_request_(target, payload),
                                      .type = type,
                                      .site = site,
                                      .callback = calls->serial});
        tw->thread->shortcuts.posts = &posts->tray;
    }
}

void tw_post_type(tw_context *tw, tw_entity target, const tw_type *type, const void *payload,
                  const char *site)
{
    if (!tw_tray_post_(tw, target, type, payload, site))
        post_first(tw, target, type, payload, site);
}
