/* Watched components. Each row has a second copy of its value and the time at which the two were
 * last found to differ, in companion columns. Writers mark the rows that they were handed. A
 * comparison brings the copies of those up to date, and lists the old values in a journal, from
 * which a submission keeps the indexes and tells the observers. */
#pragma once
#include "store/cursor.h"
#include "watch/index.h"

struct marked_rows {
    struct table *table;
    uint32_t first;
    uint32_t count;
};

/* Rows move only in a pass, which is preceded by a comparison. */
struct marks {
    ARRAY(struct marked_rows) rows;
    bool everything; /* there were too many to list */
};

struct old_value {
    tw_entity entity;
    size_t offset; /* in `bytes` */
    size_t count;  /* of items */
};

struct old_values {
    ARRAY(struct old_value) list;
    byte_array bytes;
};

/* When an entity's value last changed, in the world from which it is being copied. */
struct carried_stamp {
    tw_entity entity;
    uint64_t time;
};

/* What a restore builds anew, and then exchanges for the present. */
struct watch_state {
    /* In order of comparison, so an entity's first has its value at the end of the last pass. */
    struct old_values journal;
    size_t indexed; /* how much of the journal the indexes have */
    /* The second copies of buffers, which own memory and so are not in a column: by entity, to a
     * struct buffer_copy. An empty one has none. */
    struct map buffers;
    ARRAY(struct index) indexes;         /* by offset */
    ARRAY(struct carried_stamp) carried; /* until the copies are complete */
    bool is_loading;                     /* they come before the start, so no observer is told */
};

/* Two arrays in a snapshot's bytes. */
struct incoming_stamps {
    const char *entities;
    const char *times;
    size_t count;
};

struct watched {
    struct type *type;
    /* Local entities have a watch of their own, with its own journal and indexes. Marking passes
     * their rows on to it. In that one, this points to itself. */
    struct watched *local;
    struct marks marks[2]; /* of other callbacks, and of systems' own */
    struct watch_state now;
    bool is_observed;
    bool is_all_numbers; /* each byte is part of a listed number or entity */
    bool has_reals;
    /* While observers are told, or a restore reads: by entity, one more than the place of its
     * first old value. */
    struct map first_old;
    struct watch_state incoming;
    struct old_values incoming_unseen; /* second copies that differ from their values */
    struct incoming_stamps incoming_stamps;
};

/* Zeroed watches nothing. */
struct watches {
    struct store *store;
    ARRAY(struct watched *) all; /* by name */
    /* While a system runs whose own writes must be told from others': its time. */
    uint64_t own_time;
    struct index_scratch scratch;
    byte_array values; /* scratch of a restore */
};

/* Starts anew from what the types declare. No entity may have a watched component yet, unless it is
 * a queued spawn. `local` gets the watches of local entities. False without memory. */
bool watches_start(struct watches *watches, struct watches *local, struct store *store);
/* Watches nothing until the next start. */
void watches_free(struct watches *watches);
void watches_compact(struct watches *watches);

static inline bool watch_covers(const struct watched *watch, const struct table *table)
{
    return table->is_local == (watch->local == watch);
}

/* Whether the entities of a table are found by look-ups, and bound by the policies of links. */
static inline bool table_is_indexed(const struct table *table)
{
    return !table->is_tombstone;
}

/* Notes that rows of a table with the component may have been written. Not from a job. */
void watch_mark(struct watched *watch, const struct store *store, struct marked_rows rows,
                bool by_system);
/* The same for an entity, which need not have it. */
void watch_mark_entity(struct watched *watch, const struct store *store, tw_entity entity,
                       bool by_system);
/* The same for some of the rows of a view that has it. */
void watch_mark_view(struct watched *watch, const struct view *view, size_t first, size_t count,
                     bool by_system);
/* The same for the `mut` terms of a batch that is about to be given to jobs. */
void watches_mark_writable(const struct view *view);
void watches_drop_marks(const struct watches *watches);

/* All of these are false without memory. */

/* Compares the rows that are marked. */
bool watches_compare(struct watches *watches);
/* Brings the indexes up to the last comparison. */
bool watches_update_indexes(struct watches *watches);

/* For rows that have just gained the component, and for one that is about to lose it. */
bool watch_adopt(struct watched *watch, struct marked_rows rows, uint64_t time);
void watch_abandon(struct watched *watch, tw_entity entity);

/* When a row's value last changed; `now` if no comparison has yet found its change. */
uint64_t watch_stamp(const struct watched *watch, struct marked_rows row, uint64_t now);
/* Gives the rows their carried stamps. Their values must be in place, compared and indexed. */
void watches_place_carried(const struct watches *watches);

/* Lists edits that enter a row in the indexes, or take it out, by its second copy. */
bool watch_index_row(struct watched *watch, const struct table *table, uint32_t row, bool enters);

/* Where an entity's value is, which may be in a pool. The table is null if it has none, or is a
 * queued spawn. */
struct marked_rows watch_locate(const struct watched *watch, const struct store *store,
                                tw_entity entity);

struct items watch_second_copy(const struct watched *watch, const struct table *table,
                               uint32_t row);
bool watch_items_differ(const struct watched *watch, struct items a, struct items b);

/* Sets the second copy of a buffer. */
bool buffers_keep(struct map *buffers, const struct type *type, tw_entity entity,
                  struct items items);
struct items buffers_kept(const struct map *buffers, tw_entity entity);

bool old_values_add(struct old_values *values, const struct type *type, tw_entity entity,
                    struct items items);
/* Adds those to `watch->first_old` whose entities it lacks. */
bool watch_map_old(struct watched *watch, const struct old_values *values, size_t first_number);

static inline struct items old_value_items(const struct old_values *values, size_t place)
{
    const struct old_value *old = &values->list.items[place];

    return (struct items){old->count ? values->bytes.items + old->offset : NULL, old->count};
}

/* Empties the journal, which the indexes must have, and `first_old`. */
void watch_end_journal(struct watched *watch);
/* Keeps its memory and its indexes' declarations. */
void watch_state_clear(struct watch_state *state);
