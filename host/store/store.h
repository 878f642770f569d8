/* All the entity data of a world. It knows nothing of plugins or of ticks. */
#pragma once
#include "store/entities.h"
#include "store/hierarchy.h"
#include "store/names.h"
#include "store/pool.h"

/* Of archetypes that have rows. */
enum { MAX_TABLES = 65536 };

enum step_part { BETWEEN_STEPS, BEFORE_FIRST_STEP, AMID_STEP };

struct store {
    struct entities entities;
    ARRAY(struct table *) by_slot; /* with staging tables; slot zero is a table without columns */
    /* Stamps writes for `changed` terms; the schedule advances it by two before each system. */
    uint64_t time;
    struct types types;
    ARRAY(struct table *) tables; /* in order of creation, which nothing visible may depend on */
    ARRAY(uint32_t) free_slots;
    struct archetypes archetypes;
    size_t filled;             /* how many of `tables` have rows */
    size_t sweep_at;           /* the store_idle_count above which a sweep is worth its cost */
    struct table *empty;       /* the archetype without components */
    struct table *bare_global; /* that of the global entity without components */
    struct type *destroyed;    /* the tag of tombstones */
    struct type *global;       /* the hidden tag of the global entity */
    struct type *local;        /* tw_local */
    ARRAY(tw_query *) queries; /* in no set order: see queries_sort */
    uint64_t queries_made;
    ARRAY(tw_query *) asking_modified; /* the query objects that have a `modified` term */
    ARRAY(struct side_table *) side_tables;
    struct names names;
    struct names local_names; /* reached through `names`, and no side table */
    struct hierarchy hierarchy;
    struct pools pools;

    /* For store/usage.h. Unlike `time`, the turn depends only on the steps and their schedule. */
    uint64_t turn;
    enum step_part step_part;
    uint32_t first_ghost_slot;   /* the lowest that a table of ghosts has had, or zero */
    const struct author *sharer; /* of the plugin that has made this world a part, or null */

    /* What a restore has read, until it is placed. */
    struct names incoming_names;
    bool names_are_incoming; /* or they stay as they are */
    struct hierarchy incoming_hierarchy;
};

#define GLOBAL_ENTITY ((tw_entity){0, 1})

/* False without memory; store_free is right either way. */
bool store_init(struct store *store);
/* Releases no values: see store_release_rows. */
void store_free(struct store *store);

static inline struct table *store_table_of(const struct store *store, entity_record record)
{
    return store->by_slot.items[record_slot(record)];
}

static inline bool store_is_alive(const struct store *store, tw_entity entity)
{
    const entity_record record = entities_find(&store->entities, entity);

    return record && !store_table_of(store, record)->is_tombstone;
}

/* Whether the world has ever had a local entity. */
static inline bool store_has_locals(const struct store *store)
{
    return UNLIKELY(store->entities.local.records.count > 0);
}

static inline bool store_knows_as_local(const struct store *store, tw_entity entity)
{
    return store_has_locals(store) && index_is_local(entity.index);
}

/* How many of the handles, from the first on, are local if it is, or are not if it is not. */
static inline size_t store_count_alike(const struct store *store, const tw_entity *entities,
                                       size_t count)
{
    size_t alike = store_has_locals(store) ? 0 : count;

    while (alike < count &&
           index_is_local(entities[alike].index) == index_is_local(entities->index))
        alike++;
    return alike;
}

/* The parent of the entity that has an index, or null. */
static inline tw_entity store_parent(const struct store *store, uint32_t index)
{
    const uint32_t parent = hierarchy_get(&store->hierarchy, index).parent;

    return parent ? entities_at(&store->entities, parent)
                  : hierarchy_outer_parent(&store->hierarchy, index);
}

static inline bool store_is_ghost(const struct store *store, tw_entity entity)
{
    return UNLIKELY(store->types.ghost) &&
           store_table_of(store, entities_find(&store->entities, entity))->is_ghost;
}

/* Whether the plugin that has made this world a part is still loaded. */
static inline bool store_is_part(const struct store *store)
{
    return store->sharer && store->types.ghost &&
           type_has_registrant(store->types.ghost, store->sharer->owner);
}

/* For a world that has the tag: whether the author's plugin may make and change ghosts. */
static inline bool store_is_ghost_keeper(const struct store *store, const struct author *author)
{
    return type_has_registrant(store->types.ghost, author->owner) &&
           (!store_is_part(store) || store->sharer->owner == author->owner);
}

/* The first read of a ghost in each turn must pass the host. */
static inline void store_move_to_turn(struct store *store, uint64_t turn)
{
    store->turn = turn;
    readers_recall(store->entities.readers);
}

/* It leaves a number free for a submission after a system. */
static inline void store_next_turn(struct store *store, enum step_part part)
{
    if (LIKELY(!store->types.ghost))
        return;
    store->step_part = part;
    store_move_to_turn(store, store->turn + 2);
}

/* Whether a request to destroy the entity would be the first. */
static inline bool store_can_doom(const struct store *store, tw_entity entity)
{
    const entity_record record = entities_find(&store->entities, entity);

    return LIKELY(!(record & RECORD_DOOMED)) && LIKELY(store_table_of(store, record)->is_mortal);
}

/* The same, and notes the request. */
static inline bool store_doom(struct store *store, tw_entity entity)
{
    if (!store_can_doom(store, entity))
        return false;
    *entities_record(&store->entities, entity.index) |= RECORD_DOOMED;
    return true;
}

/* The same for several, fetching their records together. Keeps the first requests, in order, at the
 * start of `kept`, which may be `entities`; returns how many they are. */
size_t store_doom_all(struct store *store, const tw_entity *entities, size_t count,
                      tw_entity *kept);

/* Where an entity has a component. The column is null if it has none. */
struct cell {
    struct column *column;
    uint32_t row;
};

ALWAYS_INLINE struct cell store_find(const struct store *store, tw_entity entity,
                                     const struct type *type)
{
    const entity_record record = entities_find(&store->entities, entity);
    const uint32_t place = type->pool && record ? pool_place(type->pool, entity.index) : 0;

    if (place)
        return (struct cell){pool_column(type->pool), place - 1};
    return (struct cell){table_column(store_table_of(store, record), type), record_row(record)};
}

/* An entity's value in the column of a type with data, or null. */
static inline char *store_value(const struct store *store, tw_entity entity,
                                const struct type *type)
{
    const struct cell cell = store_find(store, entity, type);

    return cell.column ? column_at(cell.column, cell.row) : NULL;
}

/* Zero if it has none. */
static inline uint64_t store_stable_id(const struct store *store, tw_entity entity)
{
    const char *value = UNLIKELY(store->types.stable_id)
                            ? store_value(store, entity, store->types.stable_id)
                            : NULL;
    uint64_t id = 0;

    if (value)
        memcpy(&id, value, sizeof id);
    return id;
}

/* These find or make a table, or return null with the reason in `error`. */

/* The table of distinct types, in any order; it sorts them. */
struct table *store_table(struct store *store, struct type **types, size_t count,
                          struct error *error);
struct table *store_make_table(struct store *store, tw_archetype *archetype, struct error *error);

static inline struct table *store_table_for(struct store *store, tw_archetype *archetype,
                                            struct error *error)
{
    return LIKELY(archetype->table) ? archetype->table : store_make_table(store, archetype, error);
}

/* The shape that has a sparse type as well, or any other table that has one more type. */
struct table *store_table_with(struct store *store, const struct table *table, struct type *type,
                               struct error *error);

/* The newest staging table of `home`, with room for `more` rows. */
struct table *store_staging(struct store *store, struct table *home, size_t more,
                            struct error *error);

/* For pools. Their tables have slots, so that whatever visits all values finds them, but no
 * archetypes. Null without memory. */
struct table *store_pool_table(struct store *store, struct type *type);
void store_drop_pool_table(struct store *store, struct table *table);
/* After types have got or lost pools: sets each table's `base`. False without memory. */
bool store_find_bases(struct store *store);

/* Joins the staging tables of `home` into one, which ends pointers into them. */
bool store_join_staging(struct store *store, struct table *home);
/* Frees the newest staging table of `home`, which must be empty. */
void store_drop_staging(struct store *store, struct table *home);

/* For when a table gets its first row or loses its last. */
void store_note_filled(struct table *table, bool has_rows);

/* The only way to change a table's count, as queries list just the tables that have rows. */
static inline void store_set_count(struct table *table, uint32_t count)
{
    INVARIANT(count <= table->capacity);
    if (!table->count != !count && table->home == table)
        store_note_filled(table, count > 0);
    table->count = count;
}

/* Marks all of a table's columns as written. */
void store_touch(const struct store *store, struct table *table);

/* Moves all rows of `from` to the empty table `to` by exchanging their storage and slots. Columns
 * that `from` lacks are left for the caller to fill. */
void store_relabel(struct store *store, struct table *from, struct table *to);

/* For a reload, while no entity has a component: lets registrations change any type's flags, until
 * the types are closed again. */
void store_reopen_types(struct store *store);
void store_close_types(const struct store *store);

/* After types are registered or withdrawn: fits the tables of those that have changed, which have
 * no rows, to them. False without memory. */
bool store_reshape(struct store *store);

/* A copy of `tables` in the fixed order, for memory_free. Null without memory. */
struct table **store_sorted_tables(const struct store *store);

/* Whether the records of a table's entities lead back to their rows. It samples a long table. */
bool store_records_agree(const struct store *store, const struct table *table);

/* How many archetypes, with a table or without, have no rows. */
static inline size_t store_idle_count(const struct store *store)
{
    return store->archetypes.active.count - store->filled;
}

/* Frees the tables that have no rows, are neither held nor pinned and, unless `all`, have not been
 * used since the last sweep. Nothing may be queued. */
void store_sweep(struct store *store, bool all);

size_t store_alive_count(const struct store *store, bool with_locals);
void store_compact(struct store *store);
