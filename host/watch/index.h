/* The entities of each key of one field, by ascending index. Edits are listed, and then applied
 * together, so that a key's list is rewritten once however many entities come and go. */
#pragma once
#include "store/type.h"
#include "watch/holders.h"
#include "watch/keyed.h"

/* A component's value, or the items of a buffer. */
struct items {
    const char *bytes;
    size_t count;
};

struct store;

struct index {
    struct indexed_field declared; /* all the declarations of the field, joined */
    uint32_t item_size;
    struct holders holders;
    struct map texts; /* by hash, to the kept texts, whose addresses are the keys of a text field */
    keyed_array edits;
    entity_array dead_targets; /* that are still pointed at, until the policy is applied */
    tw_entity local_target;    /* the last local entity that a link was pointed at, or null */
};

struct index_scratch {
    keyed_array spare;
    entity_array list;
};

static inline bool index_has_policy(const struct index *index)
{
    return index->declared.is_link && index->declared.policy != TW_LINK_KEEP;
}

/* Zero for a text that nobody has. */
uint64_t index_text_key(const struct index *index, const char *text);

/* The key for what a field holds. */
ALWAYS_INLINE uint64_t index_key(const struct index *index, const char *field)
{
    const uint32_t kind = index->declared.kind;
    uint64_t key = 0;
    tw_entity entity;

    if (kind == TW_ENTITY) {
        memcpy(&entity, field, sizeof entity);
        return tw_is_null(entity) ? 0 : entity_key(entity);
    }
    if (kind == TW_CHARS)
        return index_text_key(index, field);
    if (kind == TW_BOOL)
        return *field != 0;
    if (index->declared.bytes == sizeof(uint32_t))
        memcpy(&key, field, sizeof(uint32_t));
    else if (index->declared.bytes == sizeof key)
        memcpy(&key, field, sizeof key);
    else if (index->declared.bytes == sizeof(uint16_t))
        memcpy(&key, field, sizeof(uint16_t));
    else
        key = (uint8_t)*field;
    return key;
}

static inline const tw_entity *index_linked(const struct index *index, tw_entity target,
                                            size_t *count)
{
    *count = 0;
    return tw_is_null(target) ? NULL : holders_of(&index->holders, entity_key(target), count);
}

/* These list edits. Of those for one key and entity the last counts, and one that asks for what is
 * so already does nothing. All are false without memory. */
bool index_add(struct index *index, tw_entity entity, struct items items);
bool index_remove(struct index *index, tw_entity entity, struct items items);
bool index_replace(struct index *index, tw_entity entity, struct items old, struct items present);

/* With a `store`, it notes the links that were set to dead entities. */
bool index_apply(struct index *index, struct index_scratch *scratch, const struct store *store);

/* Notes all the dead entities that are pointed at, in room for as many as there are keys. */
void index_find_dead_targets(struct index *index, const struct store *store);
void index_sort_dead_targets(struct index *index);

void index_clear(struct index *index);
void index_compact(struct index *index);
/* It stays usable. */
void index_free(struct index *index);
