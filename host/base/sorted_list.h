/* A linked list that stays in order. A tree over its nodes (a treap) lets adding, finding and
 * removing take logarithmic time. Zeroed is empty. The nodes lie in the caller's records, so it
 * never allocates. */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct sorted_node {
    struct sorted_node *parent;
    struct sorted_node *children[2];
    uint32_t size;   /* of the tree from here down */
    uint32_t weight; /* random, and never more than the parent's */
    struct sorted_node *next;
};

struct sorted_list {
    struct sorted_node *first;
    struct sorted_node *root;
    size_t count;
    uint64_t insertions;
};

/* The record of type `T` whose `member` is the node; null for null. */
#define SORTED_RECORD(node, T, member) ((T *)sorted_record((node), offsetof(T, member)))

static inline void *sorted_record(const struct sorted_node *node, size_t offset)
{
    return node ? (char *)node - offset : NULL;
}

/* Negative if the key belongs before the node, positive if after it, and zero if they are equal. */
typedef int sorted_compare_fn(const void *key, const struct sorted_node *node);

/* Adds a node that has that key, after any equal ones. */
void sorted_insert(struct sorted_list *list, struct sorted_node *node, const void *key,
                   sorted_compare_fn *compare);
void sorted_remove(struct sorted_list *list, struct sorted_node *node);

/* The first node that equals the key, or null. */
struct sorted_node *sorted_find(const struct sorted_list *list, const void *key,
                                sorted_compare_fn *compare);
/* The node that has `index` others before it, or null. */
struct sorted_node *sorted_at(const struct sorted_list *list, size_t index);
