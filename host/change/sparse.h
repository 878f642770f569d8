/* A pass's work on sparse components, which moves no rows. In each pool, the entities that commands
 * remove go first, then the dead, and then the new ones are appended, each in order of command.
 *
 * Where a pool only gains or only loses and nothing watches it, that is done straight from the
 * commands. Otherwise they are first netted to a change per entity, which gives the same rows. */
#pragma once
#include "change/commands.h"

#include <tickwell/observers.h>

struct changes;

/* Only while a pass is planned: the rest of a pool's entry is the number of a change. */
#define POOL_CHANGING ((uint32_t)1 << 31)
#define NO_VALUE SIZE_MAX

struct sparse_change {
    tw_entity entity;
    struct pool *pool;
    uint32_t place; /* its entry in the pool before the pass */
    bool has;       /* after it */
    bool is_spawn;
    enum switching switching;
    tw_cause cause;
    size_t given; /* where its last value is among the commands', or NO_VALUE */
    size_t old;   /* for tracing hooks: where the value that it lost is in `old_values` */
    struct author *author;
};

/* An owned value that a command gave, and that gets no place. */
struct unused_value {
    const struct type *type;
    size_t offset;
};

struct sparse_pass {
    uint64_t number;
    bool has_deaths;
    ARRAY(struct sparse_change) changes;
    ARRAY(struct unused_value) unused;
    byte_array old_values;
    size_t graves;
    size_t grave_room;
};

static inline bool run_is_sparse(const struct run *run)
{
    return run->type && run->type->pool && !run->is_local;
}

static inline bool sparse_change_is_real(const struct sparse_change *change)
{
    return (change->place != 0) != change->has;
}

/* Between planning and applying: the change of the entity with an index, or null. */
static inline struct sparse_change *sparse_change_of(const struct sparse_pass *sparse,
                                                     const struct pool *pool, uint32_t index)
{
    const uint32_t entry = pool_place(pool, index);

    return entry & POOL_CHANGING ? &sparse->changes.items[entry & ~POOL_CHANGING] : NULL;
}

/* Moves queued spawns from shapes to their archetypes' staging tables, and their sparse values to
 * the pools. Whether or not it has the memory for all, the queue means what it did. */
bool sparse_unstage(struct changes *changes);

/* Releases and removes what sparse_unstage gave a spawn that is taken back. */
void sparse_unspawn(struct changes *changes, tw_entity entity);

/* Before pass_plan: nets what must be, and reserves room in the pools. False without memory. After
 * any failure of the pass, sparse_abandon must follow. */
bool sparse_plan(struct changes *changes);
void sparse_abandon(struct changes *changes);

/* Starts to load what the first commands of a run will need, while the pass is planned. */
void sparse_fetch(const struct changes *changes, const struct run *run);

/* Just before pass_apply; returns whether it changed anything. */
bool sparse_apply(struct changes *changes);

/* After pass_apply: stamps the pools of entities that a move may have brought into a query. */
void sparse_note_moves(struct changes *changes);

void sparse_pass_free(struct sparse_pass *sparse);
