#include "store/hierarchy.h"

uint32_t hierarchy_walk(const struct hierarchy *hierarchy, uint32_t root, uint32_t at, bool descend)
{
    struct tree_node node = hierarchy_get(hierarchy, at);

    if (descend && node.first_child)
        return node.first_child;
    while (at != root && !node.next) {
        at = node.parent;
        node = hierarchy_get(hierarchy, at);
    }
    return at == root ? 0 : node.next;
}

bool hierarchy_would_cycle(const struct hierarchy *hierarchy, uint32_t child, uint32_t parent)
{
    /* If the parent is N levels below the child, the child has at least N descendants. Counting
     * them alongside stops the climb early, so that building a long chain is not quadratic. */
    for (uint32_t below = child; parent && below;
         below = hierarchy_walk(hierarchy, child, below, true)) {
        if (parent == child)
            return true;
        parent = hierarchy_get(hierarchy, parent).parent;
    }
    return false;
}

static void detach(struct hierarchy *hierarchy, uint32_t child)
{
    const struct tree_node node = hierarchy_get(hierarchy, child);
    struct tree_node *all = hierarchy->by_index.items;

    if (!node.parent)
        return;
    *(node.previous ? &all[node.previous].next : &all[node.parent].first_child) = node.next;
    *(node.next ? &all[node.next].previous : &all[node.parent].last_child) = node.previous;
    all[child].parent = all[child].next = all[child].previous = 0;
    hierarchy->side.count--;
}

bool hierarchy_attach(struct hierarchy *hierarchy, uint32_t child, uint32_t parent)
{
    INVARIANT(child != 0 && child != parent);
    if (hierarchy_get(hierarchy, child).parent == parent)
        return true;
    if (!array_extend(&hierarchy->by_index, larger(child, parent) + 1))
        return false;
    detach(hierarchy, child);
    if (parent) {
        struct tree_node *all = hierarchy->by_index.items;
        const uint32_t last = all[parent].last_child;

        all[child].parent = parent;
        all[child].previous = last;
        *(last ? &all[last].next : &all[parent].first_child) = child;
        all[parent].last_child = child;
        hierarchy->side.count++;
    }
    return true;
}

void hierarchy_remove(struct hierarchy *hierarchy, uint32_t index)
{
    detach(hierarchy, index);
    while (hierarchy_get(hierarchy, index).first_child)
        detach(hierarchy, hierarchy_get(hierarchy, index).first_child);
}

void hierarchy_compact(struct hierarchy *hierarchy)
{
    while (hierarchy->by_index.count && !array_last(&hierarchy->by_index).parent &&
           !array_last(&hierarchy->by_index).first_child)
        hierarchy->by_index.count--;
    array_shrink(&hierarchy->by_index);
}
