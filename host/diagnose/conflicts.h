/* Who has changed what in one step, tick or delivery, and the conflicts that this has shown. */
#pragma once
#include "context/world.h"

#include <tickwell/diagnose.h>

/* What a system, a handler or an observer has changed or sent. */
struct touch {
    tw_conflict_kind kind;
    const struct author *author;
    const char *role; /* "handler" or "observer"; null for a system */
    tw_entity entity;
    const char *name;  /* of the component, event or renderer object */
    const char *field; /* null for the whole of it */
};

struct window_entry;
struct verdict;

/* One step, one tick, or one priority of one delivery. Zeroed is empty. */
struct window {
    struct map newest; /* by a hash of what was touched: one more than the index of an entry */
    ARRAY(struct window_entry) entries;
};

struct conflicts {
    tw_world *world;
    ARRAY(tw_conflict) found;
    struct map by_pair; /* by a hash of subject and authors: one more than the index of a verdict */
    ARRAY(struct verdict) verdicts;
};

void window_clear(struct window *window);
void window_free(struct window *window);

/* Notes a touch, and logs each new conflict with an earlier one in the window. The texts are told
 * apart by address. A write through a read-only term needs no window. False without memory. */
bool conflicts_touch(struct conflicts *conflicts, struct window *window, const struct touch *touch);

/* For when the texts of touches, or the order of systems, may have changed. */
void conflicts_forget_verdicts(struct conflicts *conflicts);

size_t conflicts_visit(const struct conflicts *conflicts, tw_context *tw, tw_conflict_fn *visit,
                       void *data);
void conflicts_free(struct conflicts *conflicts);
