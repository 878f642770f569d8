/* One pass of a submission: plan the net effect of the commands, reserve memory, apply it. Only
 * the last step changes what users can see, and it cannot fail. */
#pragma once
#include "change/commands.h"

#include <tickwell/observers.h>

struct changes;

#define NO_MOVE UINT32_MAX

/* The entities that go from one table to another for one cause. */
struct move {
    struct table *from;   /* a staging table for spawns */
    tw_archetype *wanted; /* after the adds and removes */
    struct table *to;     /* after a destroy as well; null if they are freed */
    tw_cause cause;
    uint32_t count;
    uint32_t first;     /* in the pass's `entities` and `rows`, once they are in order of move */
    uint32_t first_row; /* in `to` */
    uint32_t next_from_table;
    bool whole; /* all rows of `from`, which are then not listed */
    bool relabel;
    bool keeps_old_values;
    const struct type *given; /* a new column for which every entity was given a value */
    struct author *author;    /* of its first command */
    /* The rows as they were, laid out like `from`, if anything will look at them. */
    struct column *old_columns;
    const tw_entity *old_entities;
};

/* One call of an observer. */
struct delivery {
    struct observer *observer;
    uint32_t move;
    tw_lifecycle event;
};

struct pass {
    uint64_t number;
    uint64_t run_serial;
    ARRAY(struct move) moves;
    struct map move_index;
    ARRAY(struct table *) tables; /* that rows leave or reach */
    /* A change per entity that a command moves, in order of the first such command. */
    ARRAY(tw_entity) entities;
    ARRAY(uint32_t) rows;
    ARRAY(uint32_t) move_of;
    ARRAY(tw_entity) spare_entities;
    ARRAY(uint32_t) spare_rows;
    /* No entity can have two commands, as there are only destroys and spawns. Planning then clears
     * the records, which saves going back to them. */
    bool clears_records;
    bool is_single;   /* see change/single.h */
    bool repeats;     /* some entity changed its move */
    bool interleaved; /* the changes are not in order of move */
    bool conflicted;  /* some values must be sorted out one by one */
    /* By entity and type: whether a later command settles its value, and which run had the last
     * word. */
    struct map settled;
    struct map words;
    byte_array marks;
    byte_array old_values;
    ARRAY(struct delivery) deliveries;
};

/* Applies parent changes, and adds the descendants of destroyed entities to the commands. */
tw_status pass_settle_hierarchy(struct changes *changes, bool *changed, struct error *error);

/* Starts a pass that has no moves yet. */
static inline void pass_begin(struct pass *pass)
{
    pass->number++;
    pass->moves.count = pass->tables.count = pass->deliveries.count = 0;
    pass->entities.count = pass->rows.count = pass->move_of.count = 0;
    pass->is_single = pass->repeats = pass->interleaved = pass->conflicted = false;
}

/* Turns the commands into moves. On failure, pass_abandon must follow. */
tw_status pass_plan(struct changes *changes, struct error *error);
/* Expands the whole-table commands that cannot be applied to a table as a whole. */
bool pass_expand_tables(struct changes *changes);
/* Resets the scratch of a table when a pass first meets it. False without memory. */
bool pass_meet_table(struct pass *pass, struct table *table);
bool pass_reserve(struct changes *changes);
/* Undoes the planning, and leaves the commands queued. */
void pass_abandon(struct changes *changes);
void pass_apply(struct changes *changes);

/* The room that a move takes in `old_values`; and laying its copy out there, to be filled as the
 * rows are taken out. */
size_t move_old_values_size(const struct move *move);
void pass_lay_out_old_values(struct pass *pass, struct move *move);

/* The values of add commands: making room to sort them out, doing that before the rows move, and
 * writing them afterwards. */
bool pass_reserve_values(struct changes *changes, size_t *graves, size_t *room);
void pass_choose_values(struct changes *changes);
/* Returns whether it wrote any. */
bool pass_write_values(struct changes *changes);

/* Frees the scratch; the pass stays usable. */
void pass_free(struct pass *pass);

static inline bool move_is_spawn(const struct move *move)
{
    return move->from->home != move->from;
}

/* The spawns that no other command has moved, which are applied after all other moves. */
static inline bool move_is_plain_spawn(const struct move *move)
{
    return move->whole && move_is_spawn(move);
}

static inline bool cause_is_death(tw_cause cause)
{
    return cause == TW_CAUSE_DESTROY || cause == TW_CAUSE_UNLOAD || cause == TW_CAUSE_SHUTDOWN;
}

/* Whether the move takes values that need releasing out of a column of `from`. */
static inline bool move_drops_owned(const struct move *move, const struct column *column)
{
    return !column->is_switch && type_owns_values(column->type) &&
           !(move->to && table_twin(move->to, column));
}

/* Whether so many rows leave that a bit for every row is cheap. The order of the rows that remain
 * depends on this, so the bounds are part of what a recording replays. */
static inline bool table_loses_many(const struct table *table)
{
    enum { FEWEST = 256, ONE_IN = 4 };

    return table->plan.leaving >= FEWEST && table->plan.leaving >= table->count / ONE_IN;
}

/* Adds and removes that cancel out leave a move that goes nowhere. */
static inline bool move_is_real(const struct move *move)
{
    return move->count && move->from != move->to;
}

static inline uint64_t word_key(tw_entity entity, const struct type *type)
{
    return (uint64_t)(entity.index + 1) << 32 | (type ? type->id : 0);
}
