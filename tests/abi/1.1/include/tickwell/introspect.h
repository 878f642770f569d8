/* Looking inside a world, for tools: its archetypes, subscriptions, events and reloads. The
 * tw_each_ calls follow the rules in diagnose.h; the schedule is listed by tw_system_at. */
#ifndef TICKWELL_INTROSPECT_H
#define TICKWELL_INTROSPECT_H

#include "diagnose.h"

TW_BEGIN_DECLS

/* One table of entities that have the same components. */
typedef struct tw_archetype_info {
    const tw_archetype *archetype; /* for tw_archetype_ids; lasts as long as the world */
    const tw_entity *entities;     /* as of the last submission, in row order */
    size_t count;
    size_t capacity;       /* the rows that fit before it grows */
    size_t used_bytes;     /* by its rows, with their handles and the items of their buffers */
    size_t reserved_bytes; /* the same with the spare room */
    uint32_t is_global;    /* 1 if it is for the global entity alone. Since 1.1. */
    uint32_t is_tombstone; /* 1 if it is for tombstones. Since 1.1. */
} tw_archetype_info;

/* Gets one archetype, whose record lasts until it returns. */
typedef void tw_archetype_fn(tw_context *tw, const tw_archetype_info *info, void *data);

/* Every archetype that has a table, in the order in which queries visit them: also those of
 * tombstones, the global entity's, and the empty ones that have not been reclaimed yet.
 * tw_type_by_id knows each of their ids: an archetype is left out once a reload has taken one of
 * its types away. None if memory runs out. */
TW_API size_t tw_each_archetype(tw_context *tw, tw_archetype_fn *visit, void *data);

/* A subscription that has not been disposed. */
typedef struct tw_subscription_info {
    tw_subscription subscription;
    tw_subscription group; /* null if it is in none */
    const char *kind;      /* "observer", "monitor", "debug hook", "handler" or "group" */
    const char *plugin;
    const char *name;
    const char *topic; /* its scope, component or event; "" if it has none */
    int32_t priority;
    uint32_t reserved;
} tw_subscription_info;

/* Gets one subscription, whose record lasts until it returns. */
typedef void tw_subscription_fn(tw_context *tw, const tw_subscription_info *info, void *data);

/* The subscriptions that are not disposed, oldest first. */
TW_API size_t tw_each_subscription(tw_context *tw, tw_subscription_fn *visit, void *data);

/* One event that was sent. */
typedef struct tw_event_info {
    uint64_t number; /* counts the events that have been kept, from 0 */
    uint64_t tick;
    uint64_t step;
    const char *event;
    const char *payload; /* as from tw_format_value; null if it has none or is over 255 bytes */
    tw_entity target;    /* null if it is untargeted */
    tw_origin origin;
    uint32_t posted; /* 1 for a post; 0 for an emit */
    uint32_t reserved;
    size_t payload_bytes; /* also of a payload that was too large to keep. Since 1.1. */
} tw_event_info;

/* Gets one event, whose record lasts until it returns. */
typedef void tw_event_info_fn(tw_context *tw, const tw_event_info *info, void *data);

/* The newest 256 events that were sent while TW_KEEP_EVENTS was on, oldest first, inputs and
 * arrivals from a shared bus among them. Frame events are not kept. A restore forgets those that it
 * takes back. A payload is shown in the layout that it was sent with. */
TW_API size_t tw_each_event(tw_context *tw, tw_event_info_fn *visit, void *data);

/* The same for the newest 64 of one kind, however many others have been sent since. A null name
 * means all kinds, as above. Since 1.1. */
TW_API size_t tw_each_event_named(tw_context *tw, const char *name, tw_event_info_fn *visit,
                                  void *data);

/* How often one event has been sent. Since 1.1. */
typedef struct tw_event_kind_info {
    const char *event;
    uint64_t count; /* those sent, less those that tw_step_back and tw_rewind took back */
    uint64_t since; /* the step at which counting began; any other restore starts it again */
} tw_event_kind_info;

/* Gets the count of one event, which lasts until it returns. Since 1.1. */
typedef void tw_event_kind_fn(tw_context *tw, const tw_event_kind_info *info, void *data);

/* Each kind of event that has been kept, in order of first appearance. Since 1.1. */
TW_API size_t tw_each_event_kind(tw_context *tw, tw_event_kind_fn *visit, void *data);

/* How a reload went. Since 1.1. */
typedef struct tw_reload_info {
    uint64_t number;     /* counts reloads, done or refused, from 1 */
    uint64_t step;       /* tw_step_number at the time */
    const char *message; /* what was reloaded, or why nothing was */
    tw_status status;    /* TW_OK if it was done */
    uint32_t reserved;
} tw_reload_info;

/* How the latest reload ended, which lasts until the next; null if there has been none. It needs no
 * aid. Not in a parallel job. Since 1.1. */
TW_API const tw_reload_info *tw_latest_reload(tw_context *tw);

TW_END_DECLS

#endif
