/* Handles, and the record that says where each entity's row is. */
#pragma once
#include "base/array.h"
#include "store/readers.h"

#include <tickwell/core.h>

/* A record is 8 bytes, since every operation by handle waits for one to load. From the top:
 * generation, table slot, two flags, row. Zero is a free index; slot zero is never a real table. */
typedef uint64_t entity_record;

enum {
    ROW_BITS = 27,
    SLOT_SHIFT = ROW_BITS + 2,
    SLOT_BITS = 17,
    GENERATION_SHIFT = SLOT_SHIFT + SLOT_BITS
};
#define MAX_ENTITIES ((uint32_t)1 << ROW_BITS)
#define MAX_SLOTS ((uint32_t)1 << SLOT_BITS)
#define LAST_GENERATION (((uint32_t)1 << (64 - GENERATION_SHIFT)) - 1)
#define RECORD_ROW ((entity_record)MAX_ENTITIES - 1)
/* Its destruction is queued. */
#define RECORD_DOOMED ((entity_record)1 << ROW_BITS)
/* Only while a pass is planned: the row bits hold the number of its change. */
#define RECORD_CHANGING ((entity_record)2 << ROW_BITS)

typedef ARRAY(tw_entity) entity_array;

/* Local entities have the next MAX_ENTITIES indices. No `records` reach them, so every fast path
 * passes them to a slow one. A table, and a buffer of commands, has entities of one kind only. */
#define FIRST_LOCAL MAX_ENTITIES

static inline bool index_is_local(uint32_t index)
{
    return index - FIRST_LOCAL < MAX_ENTITIES;
}

/* A handle as one number, zero only for null. Checksums and random streams depend on it. */
static inline uint64_t entity_key(tw_entity entity)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

/* In one load to an ordinary register. Left alone, gcc takes two, or a detour by a vector one. */
static inline tw_entity entity_load(const tw_entity *from)
{
    uint64_t bits;
    tw_entity entity;

    memcpy(&bits, from, sizeof bits);
    __asm__("" : "+r"(bits));
    memcpy(&entity, &bits, sizeof bits);
    return entity;
}

/* Free handles with one generation, whose indices fall by one from `first`. */
struct free_run {
    tw_entity first;
    uint32_t count;
};

struct local_handles {
    ARRAY(entity_record) records; /* from FIRST_LOCAL on */
    entity_array free;            /* has room for them all */
};

struct entities {
    ARRAY(entity_record) records; /* by index; those past the end are free */
    /* The next handles to issue, taken from the end; then those of `packed`, which compaction has
     * folded up; then new indices. */
    ARRAY(tw_entity) free;
    ARRAY(struct free_run) packed;
    uint32_t next_index;
    struct readers *readers; /* a list, to recall when the records move or get fewer */
    struct local_handles local;
};

static inline entity_record record_make(tw_entity entity, uint32_t slot, uint32_t row)
{
    return (entity_record)entity.generation << GENERATION_SHIFT |
           (entity_record)slot << SLOT_SHIFT | row;
}

static inline uint32_t record_row(entity_record record)
{
    return (uint32_t)(record & RECORD_ROW);
}

static inline uint32_t record_slot(entity_record record)
{
    return (uint32_t)(record >> SLOT_SHIFT) & (MAX_SLOTS - 1);
}

/* The slot, or MAX_SLOTS or more if the record is of another generation than the handle. */
static inline uint64_t record_slot_for(entity_record record, tw_entity entity)
{
    return record >> SLOT_SHIFT ^ (uint64_t)entity.generation << SLOT_BITS;
}

static inline uint32_t record_generation(entity_record record)
{
    return (uint32_t)(record >> GENERATION_SHIFT);
}

/* The record of an index that has been issued. */
static inline entity_record *entities_record(const struct entities *entities, uint32_t index)
{
    return LIKELY(index < FIRST_LOCAL) ? &entities->records.items[index]
                                       : &entities->local.records.items[index - FIRST_LOCAL];
}

/* For an index beyond `records`. */
static inline entity_record entities_local_record(const struct entities *entities, uint32_t index)
{
    return index - FIRST_LOCAL < entities->local.records.count
               ? entities->local.records.items[index - FIRST_LOCAL]
               : 0;
}

/* The entity's record, or zero if it does not exist. */
static inline entity_record entities_find(const struct entities *entities, tw_entity entity)
{
    const entity_record record = LIKELY(entity.index < entities->records.count)
                                     ? entities->records.items[entity.index]
                                     : entities_local_record(entities, entity.index);

    return record_generation(record) == entity.generation ? record : 0;
}

/* The handle of the entity that has an index in use. */
static inline tw_entity entities_at(const struct entities *entities, uint32_t index)
{
    return (tw_entity){index, record_generation(*entities_record(entities, index))};
}

/* Issues handles for rows `first_row` onwards of the table in `slot`. TW_NO_MEMORY, or TW_FAILED
 * past MAX_ENTITIES; then none is issued. */
tw_status entities_issue(struct entities *entities, tw_entity *out, size_t count, uint32_t slot,
                         uint32_t first_row);

/* The same for local entities. */
tw_status entities_issue_local(struct entities *entities, tw_entity *out, size_t count,
                               uint32_t slot, uint32_t first_row);

/* How many handles can be issued without memory: the free ones or, if there are none, new ones. */
static inline size_t entities_ready(const struct entities *entities)
{
    if (entities->free.count || entities->packed.count ||
        entities->next_index != entities->records.count)
        return entities->free.count;
    return smaller(entities->records.capacity, MAX_ENTITIES) - entities->next_index;
}

/* These issue one that is ready, given its record less the generation. For a free one the caller
 * says where the last is, which it can know sooner than the count tells. */
static inline tw_entity entities_issue_free(struct entities *entities, const tw_entity *last,
                                            entity_record place)
{
    const tw_entity entity = entity_load(last);

    entities->free.count--;
    entities->records.items[entity.index] = record_make(entity, 0, 0) + place;
    return entity;
}

static inline tw_entity entities_issue_new(struct entities *entities, entity_record place)
{
    const tw_entity entity = {entities->next_index++, 1};

    array_put(&entities->records, record_make(entity, 0, 0) + place);
    return entity;
}

/* Points the records of `handles` at consecutive rows, and clears their flags. */
void entities_place(struct entities *entities, const tw_entity *handles, size_t count,
                    uint32_t slot, uint32_t first_row);

/* Frees handles, the first of which will be reused first. `free` must have room for them. */
void entities_release(struct entities *entities, const tw_entity *handles, size_t count);

/* The same for handles whose records are zero already. */
void entities_recycle(struct entities *entities, const tw_entity *handles, size_t count);

/* Gives back memory without changing which handles come next. */
void entities_compact(struct entities *entities);
void entities_free(struct entities *entities);
