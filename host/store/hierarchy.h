/* Parents and children, by entity index. Zero, the global entity's index, means none. */
#pragma once
#include "store/side_table.h"

#include <stdint.h>

struct tree_node {
    uint32_t parent;
    uint32_t first_child;
    uint32_t last_child;
    uint32_t next;
    uint32_t previous;
};

struct hierarchy {
    struct side_table side; /* counts the entities that have a parent */
    ARRAY(struct tree_node) by_index;
};

static inline struct tree_node hierarchy_get(const struct hierarchy *hierarchy, uint32_t index)
{
    return index < hierarchy->by_index.count ? hierarchy->by_index.items[index]
                                             : (struct tree_node){0};
}

bool hierarchy_would_cycle(const struct hierarchy *hierarchy, uint32_t child, uint32_t parent);

/* Makes `child` the last child of `parent`, unless it is its child already; zero detaches. False
 * without memory. */
bool hierarchy_attach(struct hierarchy *hierarchy, uint32_t child, uint32_t parent);

/* Cuts an entity off from its parent and its children. */
void hierarchy_remove(struct hierarchy *hierarchy, uint32_t index);

/* The entity after `at` in a parents-first walk below `root`, or zero. Needs no stack. */
uint32_t hierarchy_walk(const struct hierarchy *hierarchy, uint32_t root, uint32_t at,
                        bool descend);

void hierarchy_compact(struct hierarchy *hierarchy);

extern const struct side_table_kind hierarchy_kind;
