/* Parents and children, by entity index. Zero, the global entity's index, means none. */
#pragma once
#include "store/entities.h"
#include "store/side_table.h"

#include <stdint.h>

struct tree_node {
    uint32_t parent;
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next;
    uint32_t previous;
};

/* A parent that is not local must not know of a local child. So that child is a root among the
 * nodes, and keeps the parent's handle, which a rewind may kill and bring back. */
struct local_node {
    struct tree_node node;
    tw_entity outer_parent;
};

struct hierarchy {
    struct side_table side; /* counts the entities that have a parent */
    ARRAY(struct tree_node) by_index;
    ARRAY(struct local_node) local; /* from FIRST_LOCAL on; `side` does not count these */
    uint64_t revision;              /* for tw_hierarchy_revision */
};

static inline struct tree_node hierarchy_get(const struct hierarchy *hierarchy, uint32_t index)
{
    if (LIKELY(index < hierarchy->by_index.count))
        return hierarchy->by_index.items[index];
    return index - FIRST_LOCAL < hierarchy->local.count
               ? hierarchy->local.items[index - FIRST_LOCAL].node
               : (struct tree_node){0};
}

static inline tw_entity hierarchy_outer_parent(const struct hierarchy *hierarchy, uint32_t index)
{
    return index - FIRST_LOCAL < hierarchy->local.count
               ? hierarchy->local.items[index - FIRST_LOCAL].outer_parent
               : (tw_entity){0};
}

bool hierarchy_would_cycle(const struct hierarchy *hierarchy, uint32_t child, uint32_t parent);

/* Makes `child` the last child of `parent`, unless it is its child already; zero detaches. Both are
 * local, or neither. False without memory. */
bool hierarchy_attach(struct hierarchy *hierarchy, uint32_t child, uint32_t parent);

/* The same for a local child and a parent that is not. */
bool hierarchy_attach_outer(struct hierarchy *hierarchy, uint32_t child, tw_entity parent);

/* Cuts an entity off from its parent and its children. */
void hierarchy_remove(struct hierarchy *hierarchy, uint32_t index);

/* The entity after `at` in a parents-first walk below `root`, or zero. Needs no stack. */
uint32_t hierarchy_walk(const struct hierarchy *hierarchy, uint32_t root, uint32_t at,
                        bool descend);

void hierarchy_compact(struct hierarchy *hierarchy);

extern const struct side_table_kind hierarchy_kind;
