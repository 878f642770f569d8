/* Making and ending watches, and what they keep. */
#include "watch/watch.h"

#include "reflect/scalar.h"

#include <stdlib.h>

struct buffer_copy {
    size_t count;
    size_t capacity;
    char items[];
};

static int by_offset(const void *first, const void *second)
{
    const uint32_t a = ((const struct index *)first)->declared.offset;
    const uint32_t b = ((const struct index *)second)->declared.offset;

    return (a > b) - (a < b);
}

static bool declare_indexes(struct watch_state *state, const struct type *type)
{
    for (size_t i = 0; i < type->indexed.count; i++) {
        const struct indexed_field *field = &type->indexed.items[i];
        size_t at = 0;

        while (at < state->indexes.count &&
               state->indexes.items[at].declared.offset != field->offset)
            at++;
        if (at == state->indexes.count &&
            !array_push(&state->indexes,
                        (struct index){.declared = *field, .item_size = type->layout.bytes}))
            return false;

        struct indexed_field *joined = &state->indexes.items[at].declared;
        const bool is_index = joined->is_index || field->is_index;
        if (field->is_link && !joined->is_link)
            *joined = *field;
        joined->is_index = is_index;
    }
    array_sort(&state->indexes, by_offset);
    return true;
}

static void survey_fields(struct watched *watch)
{
    const tw_type *layout = &watch->type->layout;
    uint32_t end = 0;

    for (uint32_t i = 0; i < layout->field_count && layout->fields[i].offset == end; i++) {
        const tw_kind kind = (tw_kind)layout->fields[i].kind;
        const bool is_real = kind_is_real(kind);

        if (kind == TW_BOOL || kind == TW_CHARS || (is_real && end % sizeof(float)))
            return;
        watch->has_reals |= is_real;
        end += layout->fields[i].bytes;
    }
    watch->is_all_numbers = end == layout->bytes;
}

static int by_name(const void *a, const void *b)
{
    return strcmp((*(struct watched *const *)a)->type->layout.name,
                  (*(struct watched *const *)b)->type->layout.name);
}

static bool start(struct watches *watches, struct store *store)
{
    watches_free(watches);
    watches->store = store;
    for (size_t id = 0; id < store->types.by_id.count; id++) {
        struct type *type = store->types.by_id.items[id];

        if (!type || !(type->flags & TW_WATCHED))
            continue;

        struct watched *watch =
            array_reserve_more(&watches->all, 1) ? memory_zeroed(1, sizeof *watch) : NULL;
        if (!watch)
            return false;
        array_put(&watches->all, watch);
        watch->type = type;
        survey_fields(watch);
        if (!declare_indexes(&watch->now, type) || !declare_indexes(&watch->incoming, type))
            return false;
    }
    array_sort(&watches->all, by_name);
    return true;
}

bool watches_start(struct watches *watches, struct watches *local, struct store *store)
{
    if (!start(watches, store) || !start(local, store)) {
        watches_free(watches);
        watches_free(local);
        return false;
    }
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        watch->type->watch = watch;
        watch->local = local->all.items[w];
        watch->local->local = watch->local;
    }
    return true;
}

void watch_state_clear(struct watch_state *state)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(&state->buffers, entry));)
        memory_free(entry->pointer);
    map_clear(&state->buffers);
    state->journal.list.count = state->journal.bytes.count = state->indexed = 0;
    state->carried.count = 0;
    state->is_loading = false;
    for (size_t i = 0; i < state->indexes.count; i++)
        index_clear(&state->indexes.items[i]);
}

static void free_old_values(struct old_values *values)
{
    array_free(&values->list);
    array_free(&values->bytes);
}

/* All but the declarations. */
static void empty_state(struct watch_state *state)
{
    watch_state_clear(state);
    map_free(&state->buffers);
    free_old_values(&state->journal);
    array_free(&state->carried);
    for (size_t i = 0; i < state->indexes.count; i++)
        index_free(&state->indexes.items[i]);
}

void watches_compact(struct watches *watches)
{
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        array_shrink(&watch->marks[0].rows);
        array_shrink(&watch->marks[1].rows);
        array_shrink(&watch->now.journal.list);
        array_shrink(&watch->now.journal.bytes);
        for (size_t i = 0; i < watch->now.indexes.count; i++)
            index_compact(&watch->now.indexes.items[i]);
        map_free(&watch->first_old);
        empty_state(&watch->incoming);
        free_old_values(&watch->incoming_unseen);
    }
    array_free(&watches->scratch.spare);
    array_free(&watches->scratch.list);
    array_free(&watches->values);
}

void watches_free(struct watches *watches)
{
    watches_drop_marks(watches);
    for (size_t w = 0; w < watches->all.count; w++)
        empty_state(&watches->all.items[w]->now);
    watches_compact(watches);
    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        array_free(&watch->now.indexes);
        array_free(&watch->incoming.indexes);
        watch->type->watch = NULL;
        memory_free(watch);
    }
    array_free(&watches->all);
}

bool buffers_keep(struct map *buffers, const struct type *type, tw_entity entity,
                  struct items items)
{
    struct map_entry *entry = map_find(buffers, entity_key(entity));
    struct buffer_copy *copy = entry ? entry->pointer : NULL;

    if (!items.count) {
        memory_free(copy);
        map_erase(buffers, entry);
        return true;
    }
    if (!copy || copy->capacity < items.count) {
        const size_t capacity = larger(items.count, copy ? copy->capacity * 2 : 0);
        struct buffer_copy *grown = memory_zeroed(1, sizeof *copy + capacity * type->layout.bytes);

        if (!grown || !map_put(buffers, entity_key(entity), grown)) {
            memory_free(grown);
            return false;
        }
        memory_free(copy);
        copy = grown;
        copy->capacity = capacity;
    }
    copy->count = items.count;
    memcpy(copy->items, items.bytes, items.count * type->layout.bytes);
    return true;
}

struct items buffers_kept(const struct map *buffers, tw_entity entity)
{
    const struct buffer_copy *copy = map_get(buffers, entity_key(entity));

    return copy ? (struct items){copy->items, copy->count} : (struct items){0};
}

bool old_values_add(struct old_values *values, const struct type *type, tw_entity entity,
                    struct items items)
{
    const size_t size = items.count * type->layout.bytes;

    if (!array_reserve_more(&values->bytes, size) ||
        !array_push(&values->list, (struct old_value){entity, values->bytes.count, items.count}))
        return false;
    if (size && items.bytes)
        memory_copy_value(values->bytes.items + values->bytes.count, items.bytes, size);
    values->bytes.count += size;
    return true;
}

bool watch_map_old(struct watched *watch, const struct old_values *values, size_t first_number)
{
    if (!map_reserve(&watch->first_old, watch->first_old.count + values->list.count))
        return false;
    for (size_t i = 0; i < values->list.count; i++) {
        struct map_entry *entry =
            map_insert(&watch->first_old, entity_key(values->list.items[i].entity));

        entry->number = entry->number ? entry->number : first_number + i;
    }
    return true;
}

void watch_end_journal(struct watched *watch)
{
    struct old_values *journal = &watch->now.journal;

    /* One by one, as the map may be far larger. */
    for (size_t i = 0; watch->first_old.count && i < journal->list.count; i++)
        map_erase(&watch->first_old,
                  map_find(&watch->first_old, entity_key(journal->list.items[i].entity)));
    if (journal->list.capacity > MOST_KEPT_SCRATCH)
        free_old_values(journal);
    journal->list.count = journal->bytes.count = watch->now.indexed = 0;
}
