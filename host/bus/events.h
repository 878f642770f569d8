/* The events that one world knows. */
#pragma once
#include "base/calls.h"
#include "base/sorted_list.h"
#include "bus/frame_events.h"

#include <tickwell/events.h>

/* Lasts as long as its world, so that queued posts and listeners outlive a reload of its plugin. */
struct event {
    struct sorted_list listeners; /* links to the untargeted ones, in order of delivery */
    size_t array_listeners;
    tw_type layout;
    tw_type *storage;            /* the block that `layout` points into */
    const tw_type *last_payload; /* a descriptor that is known to have its layout */
    ARRAY(struct author *) registrants;
    bool builtin;
    size_t index; /* in `all` */
    struct sorted_node in_registered;
};

struct events {
    struct event frames[FRAME_EVENT_COUNT];
    ARRAY(struct event *) all;
    struct sorted_list registered; /* in the order of `all` */
    struct map by_name;
};

/* False without memory; events_free is right either way. */
bool events_init(struct events *events);
void events_free(struct events *events);

static inline bool event_is_registered(const struct event *event)
{
    return event->builtin || event->registrants.count;
}

/* The registered event of that name, or null. */
struct event *events_find(const struct events *events, const char *name);

/* The registered event at `index` in order of first registration, or null. */
struct event *events_at(const struct events *events, size_t index);

/* The registered event of a descriptor's name and layout. Null with the reason in `error`. */
struct event *events_resolve(const struct events *events, const tw_type *type, struct error *error);

/* Says that no event has that name, and which is nearest. */
tw_status events_unknown(const struct events *events, const char *name, struct error *error);

enum registration { EVENT_JOINED, EVENT_CREATED, EVENT_RESHAPED };

/* Adds an event, or joins the one of that name. Null with the reason in `error`. */
struct event *events_register(struct events *events, const tw_type *type, struct author *registrant,
                              enum registration *outcome, struct error *error);

void events_drop_owner(struct events *events, owner_id owner);
