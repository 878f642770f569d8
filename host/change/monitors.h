/* Monitors: observers that keep what they are shown until it is drained. */
#pragma once
#include "change/observers.h"

/* Entities that made one transition in one pass. Its block has the handles and then, for each
 * column of the shown table that the scope names, the values; each part starts on a cache line. */
struct kept_batch {
    tw_lifecycle event; /* TW_ADDED or TW_REMOVED */
    tw_cause cause;
    struct table *before; /* null for new entities; shown for an exit */
    struct table *after;  /* null for freed ones; shown for an enter */
    uint32_t count;
    uint32_t capacity; /* the rows that the block was laid out for */
    size_t block;      /* where it starts in `blocks` */
};

/* The archetype whose values a kept batch shows. */
static inline struct table *kept_batch_table(const struct kept_batch *kept_batch)
{
    return kept_batch->event == TW_REMOVED ? kept_batch->before : kept_batch->after;
}

struct kept_batches {
    ARRAY(struct kept_batch) list; /* oldest first */
    byte_array blocks;
};

struct monitor {
    struct observer *observer;
    size_t place; /* in the list of monitors, which has no set order */
    struct kept_batches kept;
    uint64_t owned_terms; /* the scope's terms of which it holds owned values */
    uint64_t oldest_pass; /* of those values, if there are any */
    size_t rows;
    size_t rows_after_cancelling;
    bool may_cancel; /* an exit was kept after an enter */
    bool has_enters;
    bool is_draining;
    bool is_matched; /* the snapshot that is being restored has it */
    /* Room that the present pass has asked for. */
    uint64_t reserved_pass;
    size_t reserved_kept_batches;
    size_t reserved_bytes;
    struct map entered;
    ARRAY(struct column) columns;
};

extern const struct subscription_kind monitor_kind;

/* Gives an observer that is not yet added a monitor. False without memory. */
bool monitor_attach(struct changes *changes, struct observer *observer);
void monitor_free(struct changes *changes, struct monitor *monitor);
/* Puts the list in order of subscription. */
void monitors_sort(const struct changes *changes);

/* Whether it keeps a column's values, and the bytes that it needs for `count` rows of `shown`. */
bool monitor_keeps(const struct monitor *monitor, const struct column *column);
size_t monitor_room(const struct monitor *monitor, const struct table *shown, size_t count);

/* Adds a kept batch in reserved room. The caller fills those of the returned columns that have
 * data.
 */
const struct column *monitor_open(struct monitor *monitor, struct kept_batch kept_batch,
                                  const void *handles);

/* Makes room for a batch of `count` rows of `shown`, on top of what this pass has asked for. */
bool monitor_reserve(struct monitor *monitor, const struct table *shown, size_t count);
/* Copies a batch into reserved room. */
void monitor_keep(struct monitor *monitor, tw_lifecycle event, const struct view *view);

/* Shows one kept batch in `view`, whose columns last until the monitor is next used. */
void monitor_show(struct monitor *monitor, size_t index, struct view *view);

/* Hands everything to the handlers, whose context and data are those of `model`. */
void monitor_drain(struct monitor *monitor, tw_batch_fn *on_exit, tw_batch_fn *on_enter,
                   const tw_batch *model);
/* Forgets what it has kept. */
void monitor_clear(struct monitor *monitor);
void monitor_compact(struct monitor *monitor);

/* Takes over an owned value that was overwritten outside a pass, for monitors_release_values
 * to release. False, leaving it alone, without memory. */
bool monitors_retire_value(struct changes *changes, const struct type *type, const void *value);

/* Releases the values in the graveyard that no monitor holds, unless observers are running. */
void monitors_release_values(struct changes *changes);
