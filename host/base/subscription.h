/* The one list of subscriptions: observers, monitors, hooks, event handlers and groups. Disposal
 * marks a subscription at once; it is freed only when no delivery holds the list. */
#pragma once
#include "base/calls.h"

#include <sys/queue.h>

struct subscription;

struct subscription_kind {
    const char *name; /* "observer", "monitor", "debug hook", "handler", "group" */
    /* Unhooks a disposed subscription from its module and frees the struct that it starts. */
    void (*destroy)(struct subscription *subscription);
};

/* The first member of each module's own record. */
struct subscription {
    const struct subscription_kind *kind;
    struct callback callback;
    const char *topic; /* its scope or event name; the module owns the text */
    uint64_t id;       /* rises in order of subscription */
    uint64_t turn;     /* likewise, except that a reloaded plugin keeps its place */
    int32_t priority;
    bool disposed;
    bool automatic; /* the host disposes it, as for a system's handlers: no warning if it is left */
    struct subscription *group;
    LIST_HEAD(, subscription) members;
    LIST_ENTRY(subscription) in_group;
    struct subscription *previous;
    struct subscription *next;
    struct subscription *next_disposed;
    /* For base/namesakes.h. */
    struct namesakes *namesakes;
    TAILQ_ENTRY(subscription) among_namesakes;
    size_t rank;
};

struct subscriptions {
    struct subscription *first; /* in order of id; skip the disposed ones */
    struct subscription *last;
    struct subscription *disposed;
    struct map by_id;
    uint64_t last_id;     /* a delivery skips what is newer than this was at its start */
    uint64_t forced_turn; /* if not zero, that of new subscriptions */
    unsigned holds;
};

/* Gives a filled-in subscription its id. Without memory, destroys it and returns null. */
tw_subscription subscriptions_add(struct subscriptions *list, struct subscription *subscription);
tw_subscription subscriptions_add_group(struct subscriptions *list, const struct callback *owner);
void subscriptions_gather(struct subscriptions *list, struct subscription *group,
                          struct subscription *member);

/* Null if it is unknown or disposed. */
struct subscription *subscriptions_find(const struct subscriptions *list, tw_subscription handle);
/* Null is ignored. */
void subscriptions_dispose(struct subscriptions *list, struct subscription *subscription);
void subscriptions_drop_owner(struct subscriptions *list, owner_id owner);
void subscriptions_free(struct subscriptions *list);
void subscriptions_sweep(struct subscriptions *list);

extern const struct subscription_kind group_kind;

/* A delivery holds the list, so that no subscription that it may still look at is freed. */
static inline void subscriptions_hold(struct subscriptions *list)
{
    list->holds++;
}

static inline void subscriptions_release(struct subscriptions *list)
{
    INVARIANT(list->holds > 0);
    if (--list->holds == 0 && list->disposed)
        subscriptions_sweep(list);
}

/* A turn between those of the subscriptions made so far and those still to come. */
static inline uint64_t subscriptions_present_turn(const struct subscriptions *list)
{
    return list->last_id * 2 + 1;
}

/* The order of delivery: lower priority first, then order of subscription. */
static inline bool subscription_precedes(const struct subscription *a, const struct subscription *b)
{
    if (a->priority != b->priority)
        return a->priority < b->priority;
    return a->turn != b->turn ? a->turn < b->turn : a->id < b->id;
}
