/* The views through which the SDK's inline code reads by handle. Each points straight at the
 * records and at a type's columns, so whatever moves those takes the views back. */
#pragma once
#include "base/memory.h"

#include <tickwell/shortcuts.h>

struct store;
struct table;
struct type;

/* One context's. */
struct readers {
    tw_reader_ all[TW_READERS_];
    uint64_t lent;        /* a bit for each that is not zeroed */
    struct readers *next; /* in the store's list, which has no job's */
    bool is_listed;
    struct type *types[TW_READERS_];
};

/* Takes back the views of these and of all that follow them in the list. Null is ignored. */
void readers_recall(struct readers *readers);

/* Makes sure that the store recalls these. Not for a job's, since nothing moves while one runs. */
void readers_enlist(struct readers *readers, struct store *store);

/* Brings a type's `values_by_slot` up to all of the store's slots, and its pool's pages up to all
 * records, or without memory leaves them short. Not from a job. */
void readers_prepare(struct store *store, struct type *type);

/* Lends a view of what is prepared of a type, for tw_has and, with `may_get`, for tw_get.
 * Unless `with_ghosts`, it leaves the host to answer for any slot that may hold those. */
void readers_lend(struct readers *readers, const struct store *store, const tw_type *descriptor,
                  struct type *type, bool may_get, bool with_ghosts);

/* After a job: takes its views back, and prepares their types for the jobs to come. */
void readers_end_job(struct readers *readers, struct store *store);

/* These keep `values_by_slot` true: the first when a table has a new slot or its columns have
 * moved, and the second before it gives the slot up. */
void readers_enter_table(const struct table *table);
void readers_leave_table(const struct table *table);
