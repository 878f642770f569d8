/* Handles, and the record that says where each entity's row is. */
#pragma once
#include "base/array.h"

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

/* A handle as one number, zero only for null. Checksums and random streams depend on it. */
static inline uint64_t entity_key(tw_entity entity)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

/* Free handles with one generation, whose indices fall by one from `first`. */
struct free_run {
    tw_entity first;
    uint32_t count;
};

struct entities {
    ARRAY(entity_record) records; /* by index; those past the end are free */
    /* The next handles to issue, taken from the end; then those of `packed`, which compaction has
     * folded up; then new indices. */
    ARRAY(tw_entity) free;
    ARRAY(struct free_run) packed;
    uint32_t next_index;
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

static inline uint32_t record_generation(entity_record record)
{
    return (uint32_t)(record >> GENERATION_SHIFT);
}

/* The entity's record, or zero if it does not exist. */
static inline entity_record entities_find(const struct entities *entities, tw_entity entity)
{
    const entity_record record =
        entity.index < entities->records.count ? entities->records.items[entity.index] : 0;

    return record_generation(record) == entity.generation ? record : 0;
}

/* The handle of the entity that has an index in use. */
static inline tw_entity entities_at(const struct entities *entities, uint32_t index)
{
    return (tw_entity){index, record_generation(entities->records.items[index])};
}

/* Issues handles for rows `first_row` onwards of the table in `slot`. TW_NO_MEMORY, or TW_FAILED
 * past MAX_ENTITIES; then none is issued. */
tw_status entities_issue(struct entities *entities, tw_entity *out, size_t count, uint32_t slot,
                         uint32_t first_row);

/* The same for one handle, if one is free. */
static inline bool entities_reissue(struct entities *entities, tw_entity *out, uint32_t slot,
                                    uint32_t row)
{
    enum { AHEAD = 16 };

    if (UNLIKELY(!entities->free.count))
        return false;

    const tw_entity *top = &entities->free.items[--entities->free.count];
    if (LIKELY(entities->free.count >= AHEAD))
        __builtin_prefetch(&entities->records.items[top[-AHEAD].index], 1);
    *out = *top;
    entities->records.items[out->index] = record_make(*out, slot, row);
    return true;
}

/* The same for one handle, if that needs no memory. */
static inline bool entities_issue_ready(struct entities *entities, tw_entity *out, uint32_t slot,
                                        uint32_t row)
{
    if (entities->free.count || entities->packed.count)
        return entities_reissue(entities, out, slot, row);
    if (entities->next_index != entities->records.count ||
        entities->next_index >= smaller(entities->records.capacity, MAX_ENTITIES))
        return false;
    *out = (tw_entity){entities->next_index++, 1};
    array_put(&entities->records, record_make(*out, slot, row));
    return true;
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
