/* Sets of types. A set has a table only while entities need one, so a change can pass through a set
 * without making a table, and a plugin can keep a set's address after its table has gone. */
#pragma once
#include "store/type.h"

#include <tickwell/queries.h>

enum { MAX_TYPES_PER_ENTITY = 1024 };

struct tw_archetype {
    struct table *table; /* or null */
    tw_archetype *same_hash;
    uint32_t number; /* one more than its place in `active`, or zero */
    uint16_t count;
    bool is_shown;        /* a plugin has seen its address, so it lasts as long as the world */
    bool is_recent;       /* used since the last sweep */
    bool is_held;         /* something points to its table, which the next sweep must spare */
    bool is_pinned;       /* the same, for every sweep */
    struct type *types[]; /* in order of name */
};

struct archetypes {
    struct map by_hash;
    ARRAY(tw_archetype *) active; /* all but those that are only kept for their address */
    struct map edges;             /* where adding or removing a type leads, until the next sweep */
};

/* A set's hash is the sum of these, so it can be found from its types in any order. */
static inline uint64_t archetype_hash_part(const struct type *type)
{
    const uint64_t mixed = type->id * 0x9E3779B97F4A7C15ULL;

    return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9ULL << 1;
}

/* The first of a chain, linked by `same_hash`. */
static inline tw_archetype *archetypes_with_hash(const struct archetypes *all, uint64_t hash)
{
    return map_get(&all->by_hash, hash | 1);
}

/* These find or make a set, or return null with the reason in `error`. */

/* The set of distinct types, in any order; it sorts them. */
tw_archetype *archetypes_intern(struct archetypes *all, struct type **types, size_t count,
                                struct error *error);

enum edge_kind {
    EDGE_REMOVE,
    EDGE_ADD,    /* a tag takes the place of the others of its partition */
    EDGE_DESTROY /* the type is added, and only cleanup components and tw_local stay */
};

tw_archetype *archetypes_make_edge(struct archetypes *all, const tw_archetype *from,
                                   struct type *type, enum edge_kind edge, struct error *error);

static inline uint64_t edge_key(const tw_archetype *from, const struct type *type,
                                enum edge_kind edge)
{
    return (uint64_t)from->number << 32 | type->id << 2 | edge;
}

static inline tw_archetype *archetypes_follow(struct archetypes *all, const tw_archetype *from,
                                              struct type *type, enum edge_kind edge,
                                              struct error *error)
{
    tw_archetype *to = map_get(&all->edges, edge_key(from, type, edge));

    if (UNLIKELY(!to))
        return archetypes_make_edge(all, from, type, edge, error);
    to->is_recent = true;
    return to;
}

/* Drops the sets that have no table and are not recent, and starts the next period. */
void archetypes_sweep(struct archetypes *all);

/* Marks the types of every set as in use. */
void archetypes_use_types(const struct archetypes *all);

void archetypes_free(struct archetypes *all);
