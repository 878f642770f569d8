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

static struct tree_node *node_at(const struct hierarchy *hierarchy, uint32_t index)
{
    return index < FIRST_LOCAL ? &hierarchy->by_index.items[index]
                               : &hierarchy->local.items[index - FIRST_LOCAL].node;
}

static void detach(struct hierarchy *hierarchy, uint32_t child)
{
    const struct tree_node node = hierarchy_get(hierarchy, child);

    if (child - FIRST_LOCAL < hierarchy->local.count)
        hierarchy->local.items[child - FIRST_LOCAL].outer_parent = (tw_entity){0};
    if (!node.parent)
        return;

    struct tree_node *parent = node_at(hierarchy, node.parent);
    *(node.previous ? &node_at(hierarchy, node.previous)->next : &parent->first_child) = node.next;
    *(node.next ? &node_at(hierarchy, node.next)->previous : &parent->last_child) = node.previous;
    *node_at(hierarchy, child) =
        (struct tree_node){.first_child = node.first_child, .last_child = node.last_child};
    hierarchy->side.count -= child < FIRST_LOCAL;
}

static bool make_room(struct hierarchy *hierarchy, uint32_t index)
{
    return index < FIRST_LOCAL ? array_extend(&hierarchy->by_index, index + 1)
                               : array_extend(&hierarchy->local, index - FIRST_LOCAL + 1);
}

bool hierarchy_attach(struct hierarchy *hierarchy, uint32_t child, uint32_t parent)
{
    INVARIANT(child != 0 && child != parent);
    INVARIANT(!parent || index_is_local(child) == index_is_local(parent));
    if (!parent) {
        detach(hierarchy, child);
        return true;
    }
    if (hierarchy_get(hierarchy, child).parent == parent)
        return true;
    if (!make_room(hierarchy, (uint32_t)larger(child, parent)))
        return false;
    detach(hierarchy, child);

    struct tree_node *above = node_at(hierarchy, parent);
    const uint32_t last = above->last_child;
    node_at(hierarchy, child)->parent = parent;
    node_at(hierarchy, child)->previous = last;
    *(last ? &node_at(hierarchy, last)->next : &above->first_child) = child;
    above->last_child = child;
    hierarchy->side.count += child < FIRST_LOCAL;
    return true;
}

bool hierarchy_attach_outer(struct hierarchy *hierarchy, uint32_t child, tw_entity parent)
{
    if (!make_room(hierarchy, child))
        return false;
    detach(hierarchy, child);
    hierarchy->local.items[child - FIRST_LOCAL].outer_parent = parent;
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
