/* The event bus. An event is a reflected type, known by name and layout as a component is: that of
 * TW_TYPE or TW_TAG, or of the two macros below, whose names may have dots. An event may have a
 * component's name. Each macro stands for the function above it. */
#ifndef TICKWELL_EVENTS_H
#define TICKWELL_EVENTS_H

#include "observers.h"
#include "reflect.h"
#include "shortcuts.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
/* An event whose payload is a type of TW_TYPE: `TW_EVENT(Burn, "damage.fire", Damage);` */
#define TW_EVENT(Name, text, Payload)                     \
    typedef tw_c_##Payload tw_c_##Name;                   \
    static const tw_type tw_type_of_##Name TW_UNUSED = {  \
        sizeof(tw_type),                                  \
        sizeof(tw_c_##Name),                              \
        TW_ALIGN_OF_(tw_c_##Name),                        \
        sizeof tw_fields_of_##Payload / sizeof(tw_field), \
        text,                                             \
        tw_fields_of_##Payload,                           \
        TW_NULL,                                          \
        tw_enums_of_##Payload,                            \
        sizeof tw_enums_of_##Payload / sizeof(tw_enum)}

/* An event without a payload: `TW_SIGNAL(Dawn, "day.dawn");` */
#define TW_SIGNAL(Name, text)                            \
    typedef struct tw_tag_##Name tw_c_##Name;            \
    static const tw_type tw_type_of_##Name TW_UNUSED = { \
        sizeof(tw_type), 0, 1, 0, text, TW_NULL, TW_NULL, TW_NULL, 0}
/* NOLINTEND(bugprone-macro-parentheses) */

/* The frame events, for tw_subscribe. Only the host sends them. The first two come with a
 * tw_variable_update. */
#define TW_VARIABLE_UPDATE_STARTED "frame.variable_update_started"
#define TW_VARIABLE_UPDATE_COMPLETED "frame.variable_update_completed"
#define TW_FIXED_UPDATE_STARTED "frame.fixed_update_started"
#define TW_INPUTS_APPLIED "frame.inputs_applied"
#define TW_FIXED_UPDATE_COMPLETED "frame.fixed_update_completed"
#define TW_SUBMISSION_STARTED "frame.submission_started"
#define TW_SUBMISSION_COMPLETED "frame.submission_completed" /* only if something changed */
#define TW_DESERIALIZE_STARTED "frame.deserialize_started"
#define TW_DESERIALIZE_COMPLETED "frame.deserialize_completed"
#define TW_FIXED_PAUSE_CHANGED "frame.fixed_pause_changed" /* with a tw_pause_change */
#define TW_READY "frame.ready"                             /* with a tw_ready */
#define TW_STOPPING "frame.stopping"
#define TW_SHUTDOWN "frame.shutdown"

TW_BEGIN_DECLS

/* Why *ready* fires. */
typedef enum tw_ready_reason {
    TW_READY_FRESH = 0,   /* started from scenes */
    TW_READY_LOADED = 1,  /* started from a snapshot */
    TW_READY_RELOADED = 2 /* the subscriber's plugin was reloaded */
} tw_ready_reason;

/* The payloads of frame events. Their layouts are final. */
typedef struct tw_ready {
    tw_ready_reason reason;
} tw_ready;

/* The payload of *fixed pause changed*. Its layout is final. */
typedef struct tw_pause_change {
    bool paused;
} tw_pause_change;

/* Since 1.1. */
typedef struct tw_variable_update {
    double dt; /* the tick's, in seconds, whatever the pause and the time scale */
} tw_variable_update;

TW_TYPE(tw_ready, reason);
TW_TYPE(tw_pause_change, paused);
TW_TYPE(tw_variable_update, dt);

/* Events of one name, in order, which last until the handler returns. Only the host makes these,
 * and may add fields at the end. */
typedef struct tw_events {
    tw_context *context;
    const tw_type *type;      /* has the event's name and layout */
    const void *payloads;     /* `count` values; null for an event without data */
    const tw_entity *targets; /* `count` handles; null for untargeted events */
    size_t count;             /* 1, unless the subscription has TW_ARRAYS */
    void *data;               /* the user data of the subscription */
} tw_events;

/* Gets the context of the plugin that subscribed. */
typedef void tw_event_fn(tw_context *tw, const tw_events *events);

/* For the `flags` of a tw_subscriber_desc. */
enum tw_subscriber_flags {
    TW_ONCE = 1,  /* gets one event, and is disposed just before */
    TW_ARRAYS = 2 /* gets consecutive posts of one event in arrays */
};

/* A subscription for tw_register_subscriber. */
typedef struct tw_subscriber_desc {
    uint32_t size;
    uint32_t flags;
    /* Either a name, in which each `*` matches any text, or a type, which init also registers. */
    const char *event;
    const tw_type *type;
    tw_event_fn *handler;
    void *data;
    const char *name; /* for messages; by default the event's */
    tw_entity target; /* if not null: only events for this entity, and only while it is alive */
    int32_t priority; /* lower first; ties in order of subscription */
    uint32_t reserved;
} tw_subscriber_desc;

/* Registers an event, during init only. Plugins may share one if their layouts agree. A
 * registration that fails also fails the load. */
TW_API tw_status tw_register_event_type(tw_context *tw, const tw_type *type);
#define tw_event(tw, T) tw_register_event_type(tw, TW_TYPE_OF(T))

/* The world's descriptor of the event with that name, or at `index` in order of registration; null
 * if there is none. It lasts as long as the world; a reload may change what it says. */
TW_API const tw_type *tw_event_by_name(tw_context *tw, const char *name);
TW_API const tw_type *tw_event_at(tw_context *tw, size_t index);

/* Subscribes by name or pattern, by type, or by descriptor. One made during a delivery starts with
 * the next. A name without `*` that no plugin registers fails the load or the run. Null on failure.
 * Not in a parallel job. */
TW_API tw_subscription tw_subscribe(tw_context *tw, const char *event, tw_event_fn *handler);
TW_API tw_subscription tw_on_type(tw_context *tw, const tw_type *type, tw_event_fn *handler);
#define tw_on(tw, T, handler) tw_on_type(tw, TW_TYPE_OF(T), handler)
TW_API tw_subscription tw_register_subscriber(tw_context *tw, const tw_subscriber_desc *desc);

/* During init only: has `start` called on *ready*, to fill a world that has its scenes but did not
 * come from a snapshot or a reload. There is nothing to dispose. A failure fails the load.
 * Since 1.1. */
typedef void tw_start_fn(tw_context *tw);
TW_API tw_status tw_on_start(tw_context *tw, tw_start_fn *start);

/* The payloads as an array of a type with the event's layout; any other type is misuse. */
TW_API const void *tw_payload_type(const tw_events *events, const tw_type *type);
#define tw_payload(events, T) TW_CAST(const tw_c_##T *, tw_payload_type(events, TW_TYPE_OF(T)))

/* Who sent one of the events. The result lasts until the handler returns or calls this again. */
TW_API const tw_origin *tw_event_origin(const tw_events *events, size_t index);

/* Delivers an event now, to handlers that have the caller's limits. Emits nest at most 32 deep. A
 * null payload means the defaults. Not from `input` or `render` systems, hooks or jobs. */
TW_API void tw_emit_type(tw_context *tw, tw_entity target, const tw_type *type, const void *payload,
                         const char *site);
#define tw_emit_to(tw, target, T, ...) \
    tw_emit_type(tw, target, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), TW_HERE)
#define tw_emit(tw, T, ...) tw_emit_to(tw, tw_null(), T, __VA_ARGS__)

/* Queues an event for the next sync; jobs may too. Posts are delivered in order. One whose target
 * is dead by then reaches only untargeted subscribers. Queueing more than 2^24, or more than
 * 1 GiB, fails the run. */
TW_API void tw_post_type(tw_context *tw, tw_entity target, const tw_type *type, const void *payload,
                         const char *site);
#define tw_post_to(tw, target, T, ...) \
    tw_post_inline_(tw, target, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__), TW_HERE)
#define tw_post(tw, T, ...) tw_post_to(tw, tw_null(), T, __VA_ARGS__)

/* Submits and delivers posts until neither has work, as a tick does. Only between ticks. */
TW_API tw_status tw_sync(tw_context *tw);

TW_END_DECLS

/* The rest is how the macros work. */

TW_INLINE_ size_t tw_post_request_(tw_entity target, const void *payload)
{
    if (tw_is_null(target))
        return payload ? TW_POST_VALUE_ : TW_POST_;
    return payload ? TW_POST_VALUE_TO_ : TW_POST_TO_;
}

TW_INLINE_ bool tw_tray_post_(const tw_context *tw, tw_entity target, const tw_type *type,
                              const void *payload, const char *site)
{
    return tw_tray_put_(tw, tw_shortcuts_of_(tw)->posts, tw_post_request_(target, payload),
                        tw_is_null(target) ? TW_NULL : &target, type, payload, site);
}

TW_INLINE_ void tw_post_inline_(tw_context *tw, tw_entity target, const tw_type *type,
                                const void *payload, const char *site)
{
    tw_small_ room;

    if (!tw_tray_post_(tw, target, type, payload, site))
        tw_post_type(tw, target, type, tw_pass_value_(&room, type, payload), site);
}

#endif
