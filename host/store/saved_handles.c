/* Which handles exist and which come next. In a file, every index must be accounted for once. */
#include "store/saved_store.h"

#define HANDLE_ALIVE ((uint32_t)1 << 30)
#define HANDLE_DOOMED ((uint32_t)1 << 31)

_Static_assert(LAST_GENERATION < HANDLE_ALIVE, "a generation leaves room for the marks of a load");
_Static_assert(sizeof(struct free_run) == 3 * sizeof(uint32_t), "runs are written as they are");

static size_t count_unused(const char *packed, size_t packed_count, size_t free_count)
{
    size_t count = free_count;

    for (size_t i = 0; i < packed_count; i++) {
        struct free_run run;

        memcpy(&run, packed + i * sizeof run, sizeof run);
        count += run.count;
    }
    return count;
}

size_t count_retired(const struct store *store)
{
    const struct entities *entities = &store->entities;
    size_t count =
        entities->next_index - count_unused((const char *)entities->packed.items,
                                            entities->packed.count, entities->free.count);

    for (size_t slot = 0; slot < store->by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];
        count -= table && !table->is_pool && !table->is_local ? table->count : 0;
    }
    return count;
}

void save_handles(struct saver *saver)
{
    const struct entities *entities = &saver->store->entities;
    struct writer *out = &saver->out;

    write_number(out, entities->next_index);
    write_number(out, entities->records.count);
    write_number(out, entities->free.count);
    write_bytes(out, entities->free.items, entities->free.count * sizeof(tw_entity));
    write_number(out, entities->packed.count);
    write_bytes(out, entities->packed.items, entities->packed.count * sizeof(struct free_run));
}

bool load_handles(struct loader *loader, struct incoming_store *incoming)
{
    struct reader *in = &loader->in;

    incoming->next_index = (uint32_t)read_at_most(in, MAX_ENTITIES, "the next index");
    incoming->record_count = (uint32_t)read_at_most(in, incoming->next_index, "the highest index");
    incoming->free_count = read_count(in);
    incoming->free = read_bytes(in, incoming->free_count, sizeof(tw_entity));
    incoming->packed_count = read_count(in);
    incoming->packed = read_bytes(in, incoming->packed_count, sizeof(struct free_run));
    return reader_ok(in);
}

static bool enrol(struct reader *in, struct incoming_store *incoming, tw_entity entity,
                  uint32_t limit, uint32_t marks)
{
    if (entity.index >= limit || !entity.generation || entity.generation > LAST_GENERATION ||
        incoming->handle_states.items[entity.index])
        return reader_damaged(in, "handle %u:%u is out of range or in use twice", entity.index,
                              entity.generation);
    incoming->handle_states.items[entity.index] = entity.generation | marks;
    return true;
}

static bool enrol_rows(struct reader *in, struct incoming_store *incoming,
                       const struct incoming_rows *rows)
{
    const bool is_global = rows->table && rows->table->is_global;
    const bool alive = rows->table && !rows->table->is_tombstone;

    for (size_t i = 0; i < rows->count; i++) {
        const tw_entity entity = handle_at(rows->handles, i);

        if (is_global != tw_same(entity, GLOBAL_ENTITY))
            return reader_damaged(in, "the global entity is out of place");
        if (!enrol(in, incoming, entity, incoming->record_count, alive ? HANDLE_ALIVE : 0))
            return false;
    }
    return true;
}

static bool enrol_unused(struct reader *in, struct incoming_store *incoming)
{
    for (size_t i = 0; i < incoming->free_count; i++) {
        if (!enrol(in, incoming, handle_at(incoming->free, i), incoming->record_count, 0))
            return false;
    }
    for (size_t i = 0; i < incoming->packed_count; i++) {
        struct free_run run;

        memcpy(&run, incoming->packed + i * sizeof run, sizeof run);
        if (!run.count)
            return reader_damaged(in, "a run of free handles is empty");
        for (; run.count; run.count--, run.first.index--) {
            if (!enrol(in, incoming, run.first, incoming->next_index, 0))
                return false;
        }
    }
    return true;
}

static bool mark_handles(struct reader *in, struct incoming_store *incoming, size_t retired)
{
    const size_t unused =
        count_unused(incoming->packed, incoming->packed_count, incoming->free_count);

    if (incoming->row_count + unused + retired != incoming->next_index)
        return reader_damaged(in, "its handles do not add up");
    if (!array_extend(&incoming->handle_states, incoming->next_index))
        return reader_no_memory(in);
    for (size_t i = 0; i < incoming->rows.count; i++) {
        if (!enrol_rows(in, incoming, &incoming->rows.items[i]))
            return false;
    }
    if (!incoming->handle_states.count ||
        incoming->handle_states.items[0] != (GLOBAL_ENTITY.generation | HANDLE_ALIVE))
        return reader_damaged(in, "the global entity is missing");
    return enrol_unused(in, incoming);
}

bool reserve_handles(struct loader *loader, struct incoming_store *incoming, size_t retired)
{
    struct entities *entities = &loader->store->entities;

    if (loader->purpose == FOR_FILE && !mark_handles(&loader->in, incoming, retired))
        return false;
    readers_recall(entities->readers);
    return (array_reserve(&entities->records, incoming->record_count) &&
            array_reserve(&entities->free, incoming->free_count + incoming->freed_count) &&
            array_reserve(&entities->packed, incoming->packed_count)) ||
           reader_no_memory(&loader->in);
}

bool incoming_is_alive(const struct loader *loader, const struct incoming_store *incoming,
                       uint64_t index)
{
    return loader->purpose != FOR_FILE || (index < incoming->handle_states.count &&
                                           (incoming->handle_states.items[index] & HANDLE_ALIVE));
}

bool incoming_doom(const struct loader *loader, struct incoming_store *incoming, tw_entity entity)
{
    if (loader->purpose != FOR_FILE)
        return true;
    if (!entity.index || entity.index >= incoming->handle_states.count ||
        entity.generation > LAST_GENERATION ||
        incoming->handle_states.items[entity.index] != (entity.generation | HANDLE_ALIVE))
        return false;
    incoming->handle_states.items[entity.index] |= HANDLE_DOOMED;
    return true;
}

void place_handles(struct entities *entities, const struct incoming_store *incoming)
{
    readers_recall(entities->readers);
    entities->next_index = incoming->next_index;
    entities->records.count = incoming->record_count;
    /* Otherwise the rows overwrite every record. */
    if (incoming->row_count < incoming->record_count)
        memset(entities->records.items, 0, incoming->record_count * sizeof(entity_record));
    entities->free.count = entities->packed.count = 0;
    (void)array_append(&entities->free, incoming->free, incoming->free_count);
    (void)array_append(&entities->packed, incoming->packed, incoming->packed_count);
    for (size_t i = 0; incoming->freed_count && i < incoming->rows.count; i++) {
        const struct incoming_rows *rows = &incoming->rows.items[i];

        for (size_t row = 0; !rows->table && row < rows->count; row++) {
            const tw_entity entity = handle_at(rows->handles, row);
            entities_release(entities, &entity, 1);
        }
    }
}
