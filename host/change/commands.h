/* A buffer of queued changes. Consecutive commands of one kind, author and site form a run, whose
 * handles and values lie in plain arrays. */
#pragma once
#include "store/store.h"

#include <tickwell/shortcuts.h>

enum operation { OP_SPAWN = 1, OP_DESTROY, OP_ADD, OP_REMOVE, OP_PARENT };

enum switching { SWITCH_KEPT, SWITCH_ON, SWITCH_OFF };

struct run {
    enum operation operation;
    tw_cause cause;    /* of a destroy */
    struct type *type; /* of an add or a remove */
    /* A spawn's archetype: the entities and their values wait in its staging tables. For an add or
     * a remove, the table to all of whose rows it applies; it then has no handles, and at most one
     * value. A job's spawn has none: its parts are in the values. */
    struct table *table;
    struct author *author;
    const char *site;
    size_t first; /* its first handle in `entities`; for a spawn, its first staged row */
    size_t count;
    size_t values;            /* where its values start; those of OP_PARENT are the parents */
    enum switching switching; /* what an add by handle does to an enableable type's switch */
    bool has_values;
    bool is_local; /* only while its pass runs */
    bool sealed;   /* a mark follows it, so it takes no more commands */
    /* Scratch of a submission. */
    bool in_order; /* its commands are consecutive changes of one move, from `first_change` on */
    uint32_t first_change;
    size_t dropped;
    tw_entity first_dropped;
};

struct commands {
    /* The room behind the last run. A call that repeats the one that opened it has passed the same
     * checks, and only appends. Until it is closed, `entities` and `values` do not count those; and
     * destroys have not doomed their entities, nor been dropped if they are no first requests. */
    tw_tray_ *tray;
    struct store *store;
    ARRAY(struct run) runs;
    ARRAY(tw_entity) entities;
    byte_array values;
    /* Of change/last_words.h, which has read the runs before `read_runs`, and `read_commands` of
     * the next. */
    struct map last_words;
    size_t read_runs, read_commands;
};

/* Opens the tray for the last run, which has handles. */
void commands_open(struct commands *commands, size_t request, const tw_type *type, const char *site,
                   uint64_t callback);

/* Ends what the tray was opened for. It is the accessors that call this: thread_commands,
 * changes_commands and changes_store. */
void commands_close_tray(struct commands *commands);

static inline struct commands *commands_closed(struct commands *commands)
{
    if (commands->tray->request)
        commands_close_tray(commands);
    return commands;
}

/* For a tray of destroys that is not empty. */
bool commands_last_destroy_is_first(const struct commands *commands);

/* Starts an empty run like `model`, or goes on with the last if it is the same. False without
 * memory. */
bool commands_begin(struct commands *commands, const struct run *model);

/* Appends to the last run. `stride` is the distance between values, zero to repeat one. */
bool commands_append(struct commands *commands, const tw_entity *entities, size_t count,
                     const void *values, size_t stride);

/* A quicker way to do both for one add or remove, whose model is written where the run would go.
 * The first returns that place, zeroed, or null without memory. */
static inline struct run *commands_draft(struct commands *commands)
{
    return array_reserve_more(&commands->runs, 1)
               ? memory_clear(&commands->runs.items[commands->runs.count], sizeof(struct run))
               : NULL;
}

bool commands_queue_draft(struct commands *commands, tw_entity entity, const void *value);

/* The bytes of each of a run's values. */
static inline size_t run_value_size(const struct run *run)
{
    if (!run->has_values)
        return 0;
    return run->operation == OP_PARENT ? sizeof(tw_entity) : run->type->value_size;
}

/* Whether it is an add or a remove for all rows of a table. */
static inline bool run_is_whole(const struct run *run)
{
    return run->table && run->operation != OP_SPAWN;
}

/* The entity that a command of an add or a remove is for. */
static inline tw_entity run_entity(const struct commands *commands, const struct run *run,
                                   size_t index)
{
    return run_is_whole(run) ? run->table->entities[index]
                             : commands->entities.items[run->first + index];
}

/* Notes a command on a dead handle, and nulls that. */
static inline void run_drop(struct run *run, tw_entity *entity)
{
    if (!run->dropped++)
        run->first_dropped = *entity;
    *entity = (tw_entity){0};
}

/* Must follow the taking back of a command. */
static inline void commands_forget_last_words(struct commands *commands)
{
    if (commands->last_words.count)
        map_clear(&commands->last_words);
    commands->read_runs = commands->read_commands = 0;
}

/* For handles that reach the simulation's buffer unchecked. To it, local entities are dead. */
static inline void handles_null_local(tw_entity *handles, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (UNLIKELY(index_is_local(handles[i].index)))
            handles[i] = (tw_entity){0};
    }
}

/* Forgets the commands without releasing their values. */
static inline void commands_clear(struct commands *commands)
{
    commands->tray->request = TW_NO_REQUEST_;
    commands->runs.count = commands->entities.count = commands->values.count = 0;
    commands_forget_last_words(commands);
}

void commands_free(struct commands *commands);
