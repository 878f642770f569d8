#include "base/sorted_list.h"

#include <stdbool.h>
#include <xxhash.h>

enum { LEFT, RIGHT };

static uint32_t size_of(const struct sorted_node *node)
{
    return node ? node->size : 0;
}

static int side_of(const struct sorted_node *node)
{
    return node->parent->children[RIGHT] == node ? RIGHT : LEFT;
}

/* Hangs `heir`, which may be null, where `node` hangs. */
static void replace(struct sorted_list *list, const struct sorted_node *node,
                    struct sorted_node *heir)
{
    *(node->parent ? &node->parent->children[side_of(node)] : &list->root) = heir;
    if (heir)
        heir->parent = node->parent;
}

/* Makes a node the parent of its parent, keeping the order. */
static void rotate_up(struct sorted_list *list, struct sorted_node *node)
{
    struct sorted_node *parent = node->parent;
    const int side = side_of(node);
    struct sorted_node *between = node->children[!side];

    replace(list, parent, node);
    parent->children[side] = between;
    if (between)
        between->parent = parent;
    node->children[!side] = parent;
    parent->parent = node;
    node->size = parent->size;
    parent->size = 1 + size_of(parent->children[LEFT]) + size_of(parent->children[RIGHT]);
}

void sorted_insert(struct sorted_list *list, struct sorted_node *node, const void *key,
                   sorted_compare_fn *compare)
{
    struct sorted_node **branch = &list->root;
    struct sorted_node **link = &list->first;
    struct sorted_node *parent = NULL;

    while (*branch) {
        parent = *branch;
        parent->size++;

        const bool follows = compare(key, parent) >= 0;
        branch = &parent->children[follows ? RIGHT : LEFT];
        link = follows ? &parent->next : link;
    }
    list->count++;
    list->insertions++;
    *node = (struct sorted_node){
        .parent = parent,
        .size = 1,
        .weight = (uint32_t)XXH3_64bits(&list->insertions, sizeof list->insertions),
        .next = *link,
    };
    *branch = *link = node;
    while (node->parent && node->parent->weight < node->weight)
        rotate_up(list, node);
}

void sorted_remove(struct sorted_list *list, struct sorted_node *node)
{
    struct sorted_node *const *children = node->children;
    struct sorted_node *previous = NULL;

    /* Without a left child, the node follows the nearest ancestor that has it on the right. */
    while (children[LEFT]) {
        const bool right_rises =
            children[RIGHT] && children[RIGHT]->weight > children[LEFT]->weight;

        rotate_up(list, children[right_rises ? RIGHT : LEFT]);
    }
    for (const struct sorted_node *at = node; at->parent; at = at->parent) {
        at->parent->size--;
        if (!previous && side_of(at) == RIGHT)
            previous = at->parent;
    }
    replace(list, node, children[RIGHT]);
    *(previous ? &previous->next : &list->first) = node->next;
    list->count--;
}

struct sorted_node *sorted_find(const struct sorted_list *list, const void *key,
                                sorted_compare_fn *compare)
{
    struct sorted_node *found = NULL;

    for (struct sorted_node *at = list->root; at;) {
        const int order = compare(key, at);

        found = order == 0 ? at : found;
        at = at->children[order > 0 ? RIGHT : LEFT];
    }
    return found;
}

struct sorted_node *sorted_at(const struct sorted_list *list, size_t index)
{
    struct sorted_node *at = list->root;

    while (at && index != size_of(at->children[LEFT])) {
        const size_t before = size_of(at->children[LEFT]);

        at = at->children[index > before ? RIGHT : LEFT];
        index -= index > before ? before + 1 : 0;
    }
    return at;
}
