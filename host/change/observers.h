/* Observers, and the delivery of a pass's moves to them. */
#pragma once
#include "change/changes.h"
#include "store/cursor.h"

#define EVENT_BIT(event) (1U << (event))

struct observer {
    struct subscription subscription; /* its callback is a tw_batch_fn */
    struct changes *changes;
    tw_query *scope;
    uint32_t events; /* EVENT_BITs */
    bool awaits_existing;
    uint64_t first_pass;     /* that it hears of */
    struct sorted_node node; /* in the list of observers, once its subscription has an id */
    struct monitor *monitor; /* if set, it gets the batches instead of the callback */
};

/* Whether it is to be told of changes to the values of a watched type. */
static inline bool observer_watches(const struct observer *observer, const struct type *type)
{
    return (observer->events & EVENT_BIT(TW_MODIFIED)) && !observer->subscription.disposed &&
           (query_terms_of(observer->scope, type) & ~observer->scope->excluded);
}

/* Subscribes a filled-in observer from memory_zeroed, and takes over it and its scope. Call
 * observers_report_existing next. Null without memory. */
tw_subscription observers_add(struct changes *changes, struct observer *observer);

/* Tells the observers that asked for it of the entities that match, unless that must wait for the
 * start or for the end of a pass. */
void observers_report_existing(struct changes *changes);

/* The same between two passes. */
void observers_catch_up(struct changes *changes);

/* For a pass: lists the calls to make, and then makes them. */
bool observers_plan(struct changes *changes);
void observers_deliver(struct changes *changes);

/* The two steps of observers_plan, where no observer's scope names a sparse component. */
bool observers_plan_move(struct changes *changes, uint32_t index);
void observers_sort_deliveries(struct pass *pass);

/* Calls its handler, or gives the batch to its monitor. `after` made the change. */
void observer_tell(struct observer *observer, tw_lifecycle event, struct view *view,
                   struct author *after, uint64_t delivery);

/* Fills in the archetypes and the diff of a view whose query is set. */
void view_set_transition(struct view *view, const struct table *before, const struct table *after);
