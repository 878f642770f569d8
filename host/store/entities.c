#include "store/entities.h"

enum { UNPACKED_AT_ONCE = 1024, AHEAD = 24 };

/* Moves packed handles under the free ones, until there are `wanted` or none is left packed. */
static bool unpack(struct entities *entities, size_t wanted)
{
    if (entities->packed.count && entities->free.count < wanted) {
        size_t total = 0;
        size_t first_run = entities->packed.count;
        uint32_t highest = 0;
        uint32_t taken = 0;

        for (const size_t goal = larger(wanted - entities->free.count, UNPACKED_AT_ONCE);
             first_run && total < goal; total += taken) {
            const struct free_run *run = &entities->packed.items[--first_run];
            taken = (uint32_t)smaller(run->count, goal - total);
            highest = (uint32_t)larger(highest, run->first.index - (run->count - taken));
        }
        readers_recall(entities->readers);
        if (!array_extend(&entities->records, (size_t)highest + 1) ||
            !array_splice(&entities->free, 0, 0, NULL, total, sizeof(tw_entity)))
            return false;

        tw_entity *out = entities->free.items;
        const uint32_t kept = entities->packed.items[first_run].count - taken;
        for (size_t r = first_run; r < entities->packed.count; r++) {
            const struct free_run run = entities->packed.items[r];
            for (uint32_t i = r == first_run ? kept : 0; i < run.count; i++)
                *out++ = (tw_entity){run.first.index - i, run.first.generation};
        }
        entities->packed.items[first_run].count = kept;
        entities->packed.count = first_run + (kept > 0);
    }
    return true;
}

/* `first` is the record of the first, less its generation. */
static void reuse(struct entities *entities, tw_entity *restrict out, size_t count,
                  entity_record first)
{
    enum { LINE = CACHE_LINE / sizeof(tw_entity), STREAMED_AHEAD = 16 * LINE };
    entity_record *restrict records = entities->records.items;
    const tw_entity *top = &array_last(&entities->free);
    size_t i = 0;

    for (; i + STREAMED_AHEAD + LINE < count; i += LINE) {
        __builtin_prefetch(top - i - STREAMED_AHEAD - LINE);
        __builtin_prefetch(out + i + STREAMED_AHEAD, 1);
        __builtin_prefetch(&records[(top - i - STREAMED_AHEAD / 2)->index], 1);
#pragma GCC unroll 8
        for (size_t k = i; k < i + LINE; k++) {
            out[k] = *(top - k);
            records[out[k].index] = record_make(out[k], 0, 0) + first + k;
        }
    }
    for (; i < count; i++) {
        out[i] = *(top - i);
        records[out[i].index] = record_make(out[i], 0, 0) + first + i;
    }
    entities->free.count -= count;
}

tw_status entities_issue(struct entities *entities, tw_entity *out, size_t count, uint32_t slot,
                         uint32_t first_row)
{
    if (!unpack(entities, count))
        return TW_NO_MEMORY;

    const size_t reused = smaller(count, entities->free.count);
    const size_t fresh = count - reused;
    const uint32_t first_index = entities->next_index;
    if (fresh) {
        if (fresh > MAX_ENTITIES - first_index)
            return TW_FAILED;
        if (first_index + fresh > entities->records.capacity)
            readers_recall(entities->readers);
        if (!array_reserve(&entities->records, first_index + fresh) ||
            !array_extend(&entities->records, first_index))
            return TW_NO_MEMORY;
        entities->next_index += (uint32_t)fresh;
        entities->records.count = entities->next_index;
    }

    entity_record *records = entities->records.items;
    if (reused)
        reuse(entities, out, reused, record_make((tw_entity){0}, slot, first_row));

    for (uint32_t i = 0; i < fresh; i++) {
        const tw_entity entity = {first_index + i, 1};
        out[reused + i] = entity;
        records[entity.index] = record_make(entity, slot, first_row + (uint32_t)reused + i);
    }
    return TW_OK;
}

tw_status entities_issue_local(struct entities *entities, tw_entity *out, size_t count,
                               uint32_t slot, uint32_t first_row)
{
    struct local_handles *local = &entities->local;
    const size_t reused = smaller(count, local->free.count);
    const size_t first = local->records.count;
    const size_t total = first + count - reused;

    if (total > MAX_ENTITIES)
        return TW_FAILED;
    if (!array_reserve(&local->free, total) || !array_extend(&local->records, total))
        return TW_NO_MEMORY;
    for (size_t i = 0; i < count; i++)
        out[i] = i < reused ? local->free.items[--local->free.count]
                            : (tw_entity){(uint32_t)(FIRST_LOCAL + first + i - reused), 1};
    entities_place(entities, out, count, slot, first_row);
    return TW_OK;
}

static bool are_local(const tw_entity *handles, size_t count)
{
    return UNLIKELY(count && handles->index >= FIRST_LOCAL);
}

static void release_local(struct local_handles *local, const tw_entity *handles, size_t count)
{
    for (size_t i = count; i-- > 0;) {
        local->records.items[handles[i].index - FIRST_LOCAL] = 0;
        if (handles[i].generation < LAST_GENERATION)
            array_put(&local->free, (tw_entity){handles[i].index, handles[i].generation + 1});
    }
}

void entities_place(struct entities *entities, const tw_entity *handles, size_t count,
                    uint32_t slot, uint32_t first_row)
{
    entity_record *records = entities->records.items;
    const entity_record first = record_make((tw_entity){0}, slot, first_row);
    size_t i = 0;

    if (are_local(handles, count)) {
        for (; i < count; i++)
            *entities_record(entities, handles[i].index) =
                record_make(handles[i], 0, 0) + first + i;
        return;
    }

    for (; i + AHEAD < count; i++) {
        __builtin_prefetch(&records[handles[i + AHEAD].index], 1);
        records[handles[i].index] = record_make(handles[i], 0, 0) + first + i;
    }
    for (; i < count; i++)
        records[handles[i].index] = record_make(handles[i], 0, 0) + first + i;
}

void entities_recycle(struct entities *entities, const tw_entity *handles, size_t count)
{
    tw_entity *restrict free_handles = entities->free.items;
    size_t free_count = entities->free.count;

    if (are_local(handles, count)) {
        release_local(&entities->local, handles, count);
        return;
    }
    INVARIANT(free_count + count <= entities->free.capacity);
    for (size_t i = count; i-- > 0;) {
        if (LIKELY(handles[i].generation < LAST_GENERATION))
            free_handles[free_count++] = (tw_entity){handles[i].index, handles[i].generation + 1};
    }
    entities->free.count = free_count;
}

void entities_release(struct entities *entities, const tw_entity *handles, size_t count)
{
    entity_record *records = entities->records.items;

    for (size_t i = are_local(handles, count) ? count : 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(&records[handles[i + AHEAD].index], 1);
        records[handles[i].index] = 0;
    }
    entities_recycle(entities, handles, count);
}

static bool continues(tw_entity previous, tw_entity next)
{
    return next.generation == previous.generation && next.index + 1 == previous.index;
}

/* Folds the free handles into runs, if that makes them smaller. */
static void pack(struct entities *entities)
{
    const tw_entity *handles = entities->free.items;
    size_t runs = 0;

    for (size_t i = 0; i < entities->free.count; i++)
        runs += i == 0 || !continues(handles[i - 1], handles[i]);
    if (runs * sizeof(struct free_run) >= entities->free.count * sizeof(tw_entity) ||
        !array_reserve_more(&entities->packed, runs))
        return;
    for (size_t i = 0; i < entities->free.count; i++) {
        if (i == 0 || !continues(handles[i - 1], handles[i]))
            array_put(&entities->packed, (struct free_run){handles[i], 0});
        array_last(&entities->packed).count++;
    }
    entities->free.count = 0;
}

void entities_compact(struct entities *entities)
{
    size_t needed = 0;

    pack(entities);
    for (size_t i = 0; i < entities->free.count; i++)
        needed = larger(needed, (size_t)entities->free.items[i].index + 1);
    readers_recall(entities->readers);
    while (entities->records.count > needed && !array_last(&entities->records))
        entities->records.count--;
    array_shrink(&entities->records);
    array_shrink(&entities->free);
    array_shrink(&entities->packed);
}

void entities_free(struct entities *entities)
{
    array_free(&entities->records);
    array_free(&entities->free);
    array_free(&entities->packed);
    array_free(&entities->local.records);
    array_free(&entities->local.free);
}
