/* Recipes with names and children: a prefab, or all the entries of a scene. Zeroed is empty. */
#pragma once
#include "scene/recipe.h"

enum { MAX_TREE_DEPTH = 64, MAX_TREE_ENTITIES = 10000000 };

#define NO_NODE UINT32_MAX

/* Until a spawn, an entity field holds the number of a node of its own tree, under a generation
 * that no real handle has. */
static inline tw_entity tree_reference(uint32_t node)
{
    return (tw_entity){node, UINT32_MAX};
}

static inline bool is_tree_reference(tw_entity entity)
{
    return entity.generation == UINT32_MAX;
}

struct node {
    const char *name;        /* the text belongs to whoever built the tree */
    const char *entity_name; /* null for none */
    struct recipe recipe;
    uint32_t parent; /* an earlier node, or NO_NODE */
    uint32_t root;
    uint32_t depth;
    uint32_t count;          /* of entities, for each of its parent's */
    uint32_t total;          /* set by tree_count */
    tw_entity outer_parent;  /* of a root: a reference, a handle or null */
    bool is_global;          /* it stands for the global entity */
    bool has_references;     /* set by tree_finish */
    struct map children;     /* names to nodes */
    struct map deeper;       /* of a root: the same for their descendants; NO_NODE for several */
    struct staged_rows rows; /* of the last spawn */
    const tw_entity
        *existing; /* if set, a spawn takes these for its entities, and leaves them as they are */
};

/* Those of the last spawn, which must have had some for the node. */
static inline const tw_entity *node_entities(const struct node *node)
{
    return node->existing ? node->existing : node->rows.table->entities + node->rows.first;
}

struct tree {
    ARRAY(struct node) nodes;
    bool is_finished;
};

static inline struct node *tree_at(const struct tree *tree, size_t node)
{
    return &tree->nodes.items[node];
}

/* Adds a node for one entity, which is then the last. False without memory. */
bool tree_add(struct tree *tree, uint32_t parent, const char *name);

/* A child's name is part of paths, so it is not empty or ".", and holds no "/". */
bool tree_is_child_name(const char *name);

/* The child of that name, or NO_NODE. */
uint32_t tree_child(const struct tree *tree, uint32_t parent, const char *name);

/* Gives the last node the descendants of a prefab's root, without recipes. False without memory. */
bool tree_graft(struct tree *tree, const struct tree *prefab);
/* Copies the recipes to the nodes of such a graft, which began at `node`. False without memory. */
bool tree_copy_recipes(struct tree *tree, uint32_t node, const struct tree *prefab);

/* Sets the totals from `first` on and returns their sum, or stops once that is over the limit. */
uint64_t tree_count(struct tree *tree, uint32_t first);

/* Whether the node, or one that it is nested in, has tw_local. */
bool tree_is_local(const struct tree *tree, uint32_t node, const struct store *store);

/* Finds the archetypes, in order, once all recipes are complete. The children of a local node
 * become local. */
tw_status tree_finish(struct tree *tree, struct store *store, struct error *error);

/* Queues `copies` of a finished tree, each with references to its own entities. False without
 * memory, or if the run has failed. */
bool tree_spawn(struct tree *tree, tw_context *tw, size_t copies, const char *site);

/* The first entity that the last spawn made for a node; null if it made none. */
tw_entity tree_first_entity(const struct tree *tree, uint32_t node);

void tree_free(struct tree *tree);
