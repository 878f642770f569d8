/* The rows of an archetype. A column is contiguous and starts on a cache line. */
#pragma once
#include "store/archetypes.h"

/* Each of a table's types has a column, a tag's without data. An enableable type's is followed by
 * one of switches: a byte per row, 1 when off and 0 when on. There `written` is when one was last
 * switched on. An arrival counts as switching both ways. A watched type's is then followed by its
 * second copies, which for a buffer are kept elsewhere, and by its stamps: for each row, the
 * store's time when its value was last found changed. There `written` is no earlier than any. */
enum column_role { COLUMN_VALUES, COLUMN_SWITCHES, COLUMN_COPIES, COLUMN_STAMPS };

struct column {
    char *data;
    uint64_t written; /* the store's time of the last write or arrival */
    uint32_t size;    /* of a value */
    uint32_t capacity;
    struct type *type;
    uint32_t slab_line; /* where `data` is in a slab; zero if it is a block of its own */
    bool is_switch;     /* or any other companion of a type's own column */
    uint8_t role;       /* a column_role */
    uint8_t
        marked; /* in a column of copies, for the layer above: all its rows are to be compared */
    uint64_t switched_off; /* in a column of switches: when one last was */
};

struct observer;

/* Scratch of the submission in progress; at rest outside one. */
struct table_plan {
    uint64_t pass;     /* the other fields hold only if this is the present pass */
    uint64_t run;      /* the run of commands that last met a row of this table... */
    uint32_t run_move; /* ...and the move that it makes of such a row */
    uint32_t first_move;
    uint32_t whole_move;
    uint32_t whole_runs;
    uint32_t leaving;
    uint32_t arriving;
    bool needs_rows; /* whole-table commands must be expanded for it */
    struct author *spawner;
};

/* An entry of a table's index. It is unused if the id is zero. */
struct column_key {
    uint16_t id;
    uint16_t place; /* one more than the index of the type's column */
};

struct table {
    /* A hash table by type id, mostly unused, with 2 ^ (32 - `index_shift`) entries. */
    struct column_key *index;
    uint8_t index_shift;
    bool is_shown; /* as its archetype is, which a batch need not load to know */
    bool is_local; /* its rows hold their sparse components too */
    uint32_t count;
    struct column *columns; /* in order of type name */
    tw_entity *entities;
    uint32_t column_count;
    uint32_t entity_capacity;
    uint32_t capacity; /* the least of all the columns' */
    uint32_t slot;     /* what the records of its rows hold; it moves with the rows */
    tw_archetype *archetype;
    /* Spawned entities wait in a staging table, of the same shape as their `home`, that no query
     * sees. A full one is followed by a new one, so that pointers into it stay valid. */
    struct table *home; /* itself, unless this is a staging table */
    struct table *base; /* itself, unless this is a shape: see store/pool.h */
    struct table *staging;
    struct table *earlier_staging;
    bool is_tombstone;
    bool is_global;
    bool is_ghost;
    bool is_pool;   /* its entities have their own rows elsewhere */
    bool is_mortal; /* its entities can be destroyed */
    bool has_cleanup;
    bool has_switches;
    struct table_plan plan;
    struct store *store;
    ARRAY(tw_query *) queries;          /* the cached queries that match */
    ARRAY(struct observer *) observers; /* kept by the layer above */
    uint64_t observers_epoch;
};

/* The entry of the index that has the id, or the unused one where it belongs. */
static inline struct column_key *table_key(const struct table *table, tw_id id)
{
    uint32_t at = id * 0x9E3779B1U >> table->index_shift;

    while (UNLIKELY(table->index[at].id != id && table->index[at].id))
        at = (at + 1) & UINT32_MAX >> table->index_shift;
    return &table->index[at];
}

static inline uint32_t table_place(const struct table *table, const struct type *type)
{
    return table_key(table, type->id)->place;
}

static inline struct column *table_column(const struct table *table, const struct type *type)
{
    const uint32_t place = table_place(table, type);

    return place ? &table->columns[place - 1] : NULL;
}

/* For the own column of a watched type. */
static inline struct column *column_copies(struct column *column)
{
    return column + 1 + (column[1].role == COLUMN_SWITCHES);
}

static inline uint64_t *column_stamps(const struct column *stamps)
{
    return (void *)stamps->data;
}

/* The column of `table` that corresponds to another table's, or null. */
static inline struct column *table_twin(const struct table *table, const struct column *other)
{
    struct column *column = table_column(table, other->type);

    if (LIKELY(other->role < COLUMN_COPIES))
        return column ? column + other->role : NULL;
    return column ? column_copies(column) + (other->role == COLUMN_STAMPS) : NULL;
}

static inline char *column_at(const struct column *column, size_t row)
{
    return column->data + row * column->size;
}

/* A row's values and their number: the items of a buffer, and otherwise one, null for a tag. */
static inline const char *column_items(const struct column *column, size_t row, size_t *count)
{
    const char *value = column->size ? column_at(column, row) : NULL;
    const struct buffer *buffer = column->type->flags & TW_BUFFER ? (const void *)value : NULL;

    *count = buffer ? buffer->count : 1;
    return buffer ? buffer->items : value;
}

/* For a type's own column, not that of its switches. */
static inline bool column_is_off(const struct column *column, size_t row)
{
    return (column->type->flags & TW_ENABLEABLE) && *column_at(column + 1, row);
}

/* Likewise. Jobs may switch different rows of one column at the same time. */
static inline void column_switch(struct column *column, size_t row, bool on, uint64_t time)
{
    char *off = &column[1].data[row];
    uint64_t *stamp = on ? &column[1].written : &column[1].switched_off;

    /* In this order, so that a loop of switches does not wait for each row to load. */
    if (UNLIKELY(__atomic_load_n(stamp, __ATOMIC_RELAXED) != time) && *off == on)
        __atomic_store_n(stamp, time, __ATOMIC_RELAXED);
    *off = (char)!on;
}

/* Stamps a write. A system's own is dated one before the store's `time`, which is what the system
 * keeps as its last run, so that it alone passes the write over. That must not hide what a handler
 * or a submission has written during the run. */
static inline void column_stamp(struct column *column, uint64_t time, uint32_t by_system)
{
    if (LIKELY(column->written != time))
        column->written = time - by_system;
}

void table_mark_shown(const struct table *table) __attribute__((cold));

/* The archetype, for a plugin, which may keep the address. Jobs may ask at the same time. */
static inline const tw_archetype *table_archetype(const struct table *table)
{
    if (!table)
        return NULL;
    if (UNLIKELY(!__atomic_load_n(&table->is_shown, __ATOMIC_RELAXED)))
        table_mark_shown(table);
    return table->archetype;
}

static inline bool archetype_has(const tw_archetype *archetype, const struct type *type)
{
    if (LIKELY(archetype->table))
        return table_place(archetype->table, type) != 0;
    for (size_t i = 0; i < archetype->count; i++) {
        if (archetype->types[i] == type)
            return true;
    }
    return false;
}

static inline bool archetype_has_cleanup(const tw_archetype *archetype)
{
    if (LIKELY(archetype->table))
        return archetype->table->has_cleanup;
    for (size_t i = 0; i < archetype->count; i++) {
        if (archetype->types[i]->flags & TW_CLEANUP)
            return true;
    }
    return false;
}

/* An empty table for types that are sorted by name. Null without memory. */
struct table *table_new(struct type *const *types, size_t count);
struct table *table_new_staging(struct table *home);
void table_free(struct table *table);

/* Whether the columns still suit their types; and rebuilding them, and those of the table's staging
 * tables, so that they do. Rows may only gain or lose the companions of a watched type. False
 * without memory, when nothing has changed. */
bool table_fits_types(const struct table *table);
bool table_reshape(struct table *table);

/* The fixed order of tables, which depends on their types' names alone. Local ones come last. */
int table_compare(const struct table *a, const struct table *b);
void tables_sort(struct table **tables, size_t count);

bool table_grow(struct table *table, size_t rows);
static inline bool table_reserve(struct table *table, size_t rows)
{
    return rows <= table->capacity || table_grow(table, rows);
}
void table_shrink(struct table *table);
/* Must follow each change to where the columns are. */
void table_measure(struct table *table);

/* Prepares the empty table `to` for table_swap_storage with `from`, by sizing what `from` lacks. */
bool table_reserve_unshared(struct table *to, const struct table *from);
/* Exchanges the entities and the shared columns of two tables, but not their counts. */
void table_swap_storage(struct table *a, struct table *b);

void column_fill_initial(const struct column *column, size_t first, size_t count);
