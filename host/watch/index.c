#include "watch/index.h"

#include "store/hashing.h"
#include "store/store.h"

/* Marks an edit, in its entity's generation. */
#define REMOVAL ((uint32_t)1 << 31)

struct kept_text {
    struct kept_text *same_hash;
    uint64_t hash;
    size_t length;
    char bytes[];
};

static uint64_t hash_of(const char *text, size_t length)
{
    return XXH3_64bits(text, length) | 1;
}

uint64_t index_text_key(const struct index *index, const char *text)
{
    const size_t length = strnlen(text, index->declared.bytes);
    const struct kept_text *kept = map_get(&index->texts, hash_of(text, length));

    while (kept && (kept->length != length || memcmp(kept->bytes, text, length) != 0))
        kept = kept->same_hash;
    return (uintptr_t)kept;
}

/* Its key, or zero without memory. */
static uint64_t keep_text(struct index *index, const char *text)
{
    const size_t length = strnlen(text, index->declared.bytes);
    const uint64_t hash = hash_of(text, length);
    struct kept_text *kept = memory_zeroed(1, sizeof *kept + length);
    struct map_entry *entry = kept ? map_insert(&index->texts, hash) : NULL;

    if (!entry) {
        memory_free(kept);
        return 0;
    }
    *kept = (struct kept_text){entry->pointer, hash, length};
    memcpy(kept->bytes, text, length);
    entry->pointer = kept;
    return (uintptr_t)kept;
}

static void drop_text(struct index *index, uint64_t key)
{
    struct kept_text *kept = (struct map_entry){.key = key}.address;
    struct map_entry *entry = map_find(&index->texts, kept->hash);
    struct kept_text *before = entry->pointer;

    while (before != kept && before->same_hash != kept)
        before = before->same_hash;
    if (before != kept)
        before->same_hash = kept->same_hash;
    else if (kept->same_hash)
        entry->pointer = kept->same_hash;
    else
        map_erase(&index->texts, entry);
    memory_free(kept);
}

static bool list_edits(struct index *index, tw_entity entity, struct items items)
{
    const bool is_text = index->declared.kind == TW_CHARS;
    /* Most links may be null, and clearing one must not cost a list of all those. */
    const bool lists_zero = index->declared.is_index && !is_text;

    if (!array_reserve_more(&index->edits, items.count))
        return false;
    for (size_t i = 0; i < items.count; i++) {
        const char *field = items.bytes + i * index->item_size + index->declared.offset;
        uint64_t key = index_key(index, field);

        if (is_text && !key && !(entity.generation & REMOVAL) && !(key = keep_text(index, field)))
            return false;
        if (key || lists_zero)
            array_put(&index->edits, (struct keyed){key, entity});
    }
    return true;
}

bool index_add(struct index *index, tw_entity entity, struct items items)
{
    return list_edits(index, entity, items);
}

bool index_remove(struct index *index, tw_entity entity, struct items items)
{
    return list_edits(index, (tw_entity){entity.index, entity.generation | REMOVAL}, items);
}

static bool same_keys(const struct index *index, struct items a, struct items b)
{
    bool same = a.count == b.count;

    for (size_t i = 0; same && i < a.count; i++) {
        const size_t at = i * index->item_size + index->declared.offset;
        same = memcmp(a.bytes + at, b.bytes + at, index->declared.bytes) == 0;
    }
    return same;
}

bool index_replace(struct index *index, tw_entity entity, struct items old, struct items present)
{
    return same_keys(index, old, present) ||
           (index_remove(index, entity, old) && index_add(index, entity, present));
}

/* Where `index` is or belongs, from `low` on. */
static size_t place_of(const tw_entity *list, size_t low, size_t high, uint32_t index)
{
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (list[middle].index < index)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void put_all(entity_array *to, const tw_entity *list, size_t first, size_t end)
{
    if (first < end)
        memcpy(to->items + to->count, list + first, (end - first) * sizeof *list);
    to->count += end - first;
}

/* Merges the edits of one key into its list. Returns the new length, or SIZE_MAX. */
static size_t apply_to_key(struct index *index, entity_array *rest, const struct keyed *edit,
                           const struct keyed *end)
{
    const uint64_t key = edit->key;
    size_t count = 0;
    const tw_entity *list = holders_of(&index->holders, key, &count);
    const size_t kept = place_of(list, 0, count, edit->entity.index);
    size_t at = kept;

    rest->count = 0;
    if (!array_reserve(rest, count - kept + (size_t)(end - edit)))
        return SIZE_MAX;
    for (; edit < end; edit++) {
        const tw_entity entity = edit->entity;
        if (edit + 1 < end && edit[1].entity.index == entity.index)
            continue;

        const size_t place = place_of(list, at, count, entity.index);
        put_all(rest, list, at, place);
        at = place + (place < count && list[place].index == entity.index);
        if (!(entity.generation & REMOVAL))
            array_put(rest, entity);
    }
    put_all(rest, list, at, count);
    return holders_set(&index->holders, key, kept, rest) ? kept + rest->count : SIZE_MAX;
}

static tw_entity entity_of(uint64_t key)
{
    return (tw_entity){(uint32_t)key, (uint32_t)(key >> 32)};
}

bool index_apply(struct index *index, struct index_scratch *scratch, const struct store *store)
{
    bool applied = keyed_sort(&index->edits, &scratch->spare);
    const struct keyed *edits = index->edits.items;

    for (size_t first = 0, end = 0; applied && first < index->edits.count; first = end) {
        const uint64_t key = edits[first].key;

        while (end < index->edits.count && edits[end].key == key)
            end++;

        const size_t count = apply_to_key(index, &scratch->list, edits + first, edits + end);
        applied = count != SIZE_MAX;
        if (count && store && index->declared.is_link &&
            store_knows_as_local(store, entity_of(key)))
            index->local_target = entity_of(key);
        if (!count && index->declared.kind == TW_CHARS)
            drop_text(index, key);
        else if (applied && count && key && store && index_has_policy(index) &&
                 !store_is_alive(store, entity_of(key)))
            applied = array_push(&index->dead_targets, entity_of(key));
    }
    scratch_end(&index->edits);
    scratch_end(&scratch->spare);
    scratch_end(&scratch->list);
    return applied;
}

static int by_key(const void *first, const void *second)
{
    const uint64_t a = entity_key(*(const tw_entity *)first);
    const uint64_t b = entity_key(*(const tw_entity *)second);

    return (a > b) - (a < b);
}

void index_sort_dead_targets(struct index *index)
{
    array_sort(&index->dead_targets, by_key);
}

void index_find_dead_targets(struct index *index, const struct store *store)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(&index->holders.places, entry));) {
        const tw_entity target = entity_of(entry->key);

        if (!store_is_alive(store, target))
            array_put(&index->dead_targets, target);
    }
    index_sort_dead_targets(index);
}

void index_clear(struct index *index)
{
    for (const struct map_entry *entry = NULL; (entry = map_next(&index->texts, entry));) {
        for (struct kept_text *kept = entry->pointer, *next = NULL; kept; kept = next) {
            next = kept->same_hash;
            memory_free(kept);
        }
    }
    map_clear(&index->texts);
    holders_clear(&index->holders);
    index->edits.count = index->dead_targets.count = 0;
}

void index_compact(struct index *index)
{
    holders_compact(&index->holders);
    array_shrink(&index->edits);
    array_shrink(&index->dead_targets);
}

void index_free(struct index *index)
{
    index_clear(index);
    map_free(&index->texts);
    holders_free(&index->holders);
    array_free(&index->edits);
    array_free(&index->dead_targets);
}
