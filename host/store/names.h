/* Entity names, by entity index. Entities with one name form a ring, oldest first. */
#pragma once
#include "base/array.h"
#include "base/map.h"
#include "store/entities.h"
#include "store/side_table.h"

struct name_entry {
    char *text; /* shared by the ring; null if the entity has no name */
    uint32_t next;
    uint32_t previous;
};

struct names {
    struct side_table side; /* counts the names that differ */
    ARRAY(struct name_entry) by_index;
    struct map oldest; /* text to index */
    /* Those of local entities, to which calls with their indices pass. Inside either, indices count
     * from `first_index`. */
    struct names *local;
    uint32_t first_index;
};

/* Null takes the name away, which cannot fail. False without memory, with the old name kept. */
bool names_set(struct names *names, uint32_t index, const char *text);

static inline const char *names_get(const struct names *names, uint32_t index)
{
    if (UNLIKELY(index_is_local(index))) {
        names = names->local ? names->local : names;
        index -= FIRST_LOCAL;
    }
    return index < names->by_index.count ? names->by_index.items[index].text : NULL;
}

/* An entity's name or null, whose text then lasts until name_release, whatever is renamed. */
const char *names_hold(const struct names *names, uint32_t index);
void name_release(const char *text);

/* Finds the entity that has had a name longest. It does not look in `local`. */
bool names_find(const struct names *names, const char *text, uint32_t *index);

/* The next entity in the ring of one that has a name. */
static inline uint32_t names_next(const struct names *names, uint32_t index)
{
    return names->first_index + names->by_index.items[index - names->first_index].next;
}

void names_compact(struct names *names);
void names_free(struct names *names);

extern const struct side_table_kind names_kind;
