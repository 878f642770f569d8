/* One world's bus: who listens to which event, and delivery to them. */
#pragma once
#include "base/subscription.h"
#include "bus/posts.h"
#include "store/store.h"

struct bus {
    struct calls *calls; /* the main thread's */
    struct subscriptions *subscriptions;
    const struct store *store;
    struct events events;
    struct map by_target; /* handles to the chains of their listeners, whatever the event */
    /* The untargeted listeners that a new event may have to be linked to. */
    struct sorted_list patterns; /* those with a `*` */
    struct map by_awaited_name; /* names that were listened to before they were events, to chains */
    struct posts delivering;    /* empty outside bus_deliver */
    unsigned depth;             /* of emits */
};

/* A listener's place in one chain: a sorted list of links, in order of delivery. */
struct link {
    struct sorted_node node;
    struct listener *listener;
    struct link *sibling; /* the same listener's next link */
    struct sorted_list *chain;
    struct event *event; /* null unless the chain is an event's */
};

static inline const struct link *link_first(const struct sorted_list *chain)
{
    return chain ? (const struct link *)chain->first : NULL;
}

static inline const struct link *link_next(const struct link *link)
{
    return (const struct link *)link->node.next;
}

struct listener {
    struct subscription subscription; /* its callback is a tw_event_fn; its topic, a pattern */
    struct bus *bus;
    tw_entity target;
    uint32_t flags; /* tw_subscriber_flags */
    struct link *links;
};

/* What stands behind every tw_events. */
struct delivery_view {
    tw_events events;
    struct event *event;
    const struct post_run *run; /* has the first of the events, whose number is `first` */
    const struct post_run *runs_end;
    size_t first;
    tw_origin origin;
};

/* Listeners. */

bool pattern_matches(const char *pattern, const char *name);

/* Subscribes a copy of `model`, whose callback, topic, priority, target and flags are set. The
 * topic must outlast the bus. Null without memory. */
tw_subscription bus_listen(struct bus *bus, const struct listener *model);

/* Links the listeners whose patterns match to an event that is new. False without memory. */
bool bus_introduce(struct bus *bus, struct event *event);

/* Whether a subscription is a listener to one name that no plugin registers. */
bool bus_has_unknown_topic(const struct bus *bus, const struct subscription *subscription);

/* After the subscriptions are freed. */
void bus_free(struct bus *bus);

/* Delivery. */

enum { MAX_EMIT_DEPTH = 32 };

struct emission {
    struct event *event;
    tw_entity target;
    const void *payload; /* null only if the event has no data */
    const char *site;
    const tw_context *only; /* if set, other plugins' listeners are passed over */
    bool despite_failure;
};

/* Delivers one event from the running author; fails the run if emits nest too deeply. */
void bus_emit(struct bus *bus, const struct emission *emission);

/* Delivers and forgets the posts. What handlers post meanwhile is in `posts` afterwards. */
void bus_deliver(struct bus *bus, struct posts *posts);

const tw_origin *delivery_origin(struct delivery_view *view, size_t index);
