#include "scene/tree.h"

#include "scene/redirect.h"

static bool list_child(struct tree *tree, uint32_t number)
{
    const struct node *node = tree_at(tree, number);
    struct map *deeper = &tree_at(tree, node->root)->deeper;
    struct map_entry *entry = map_insert_text(&tree_at(tree, node->parent)->children, node->name);

    if (!entry)
        return false;
    entry->number = number;
    if (node->parent == node->root)
        return true;
    entry = map_insert_text(deeper, node->name);
    if (entry)
        entry->number = entry->number ? NO_NODE : number;
    return entry != NULL;
}

bool tree_add(struct tree *tree, uint32_t parent, const char *name)
{
    const uint32_t number = (uint32_t)tree->nodes.count;
    struct node node = {.name = name, .parent = parent, .root = number, .count = 1};

    if (parent == NO_NODE)
        return array_push(&tree->nodes, node);
    node.entity_name = name;
    node.root = tree_at(tree, parent)->root;
    node.depth = tree_at(tree, parent)->depth + 1;
    return array_push(&tree->nodes, node) && list_child(tree, number);
}

bool tree_is_child_name(const char *name)
{
    return *name && !strchr(name, '/') && strcmp(name, ".") != 0;
}

uint32_t tree_child(const struct tree *tree, uint32_t parent, const char *name)
{
    const struct map_entry *entry = map_find_text(&tree_at(tree, parent)->children, name);

    return entry ? (uint32_t)entry->number : NO_NODE;
}

bool tree_graft(struct tree *tree, const struct tree *prefab)
{
    const uint32_t start = (uint32_t)tree->nodes.count - 1;

    for (size_t i = 1; i < prefab->nodes.count; i++) {
        const struct node *node = tree_at(prefab, i);

        if (!tree_add(tree, start + node->parent, node->name))
            return false;
        array_last(&tree->nodes).count = node->count;
    }
    return true;
}

struct graft {
    struct redirection redirection;
    uint32_t start;
    size_t count;
};

static tw_entity move_reference(struct redirection *redirection, tw_entity entity)
{
    const struct graft *graft = (const struct graft *)redirection;

    if (!is_tree_reference(entity))
        return entity;
    return entity.index < graft->count ? tree_reference(graft->start + entity.index) : tw_null();
}

bool tree_copy_recipes(struct tree *tree, uint32_t node, const struct tree *prefab)
{
    struct graft graft = {{.target = move_reference}, node, prefab->nodes.count};

    for (size_t i = 0; i < prefab->nodes.count; i++) {
        struct recipe *recipe = &tree_at(tree, node + i)->recipe;

        if (!recipe_copy(recipe, &tree_at(prefab, i)->recipe))
            return false;
        redirect_recipe(&graft.redirection, recipe);
    }
    return true;
}

uint64_t tree_count(struct tree *tree, uint32_t first)
{
    uint64_t sum = 0;

    for (size_t i = first; i < tree->nodes.count && sum <= MAX_TREE_ENTITIES; i++) {
        struct node *node = tree_at(tree, i);
        const uint64_t parents = node->parent == NO_NODE ? 1 : tree_at(tree, node->parent)->total;

        node->total = (uint32_t)(parents * node->count);
        sum += parents * node->count;
    }
    return sum;
}

struct search {
    struct redirection redirection;
    bool found;
};

static tw_entity note_reference(struct redirection *redirection, tw_entity entity)
{
    ((struct search *)redirection)->found |= is_tree_reference(entity);
    return entity;
}

bool tree_is_local(const struct tree *tree, uint32_t node, const struct store *store)
{
    while (node != NO_NODE && !recipe_find(&tree_at(tree, node)->recipe, store->local))
        node = tree_at(tree, node)->parent;
    return node != NO_NODE;
}

struct local_search {
    struct redirection redirection;
    const struct tree *tree;
    bool found;
};

static tw_entity note_local(struct redirection *redirection, tw_entity entity)
{
    struct local_search *search = (struct local_search *)redirection;

    if (is_tree_reference(entity))
        search->found |= entity.index < search->tree->nodes.count &&
                         tree_at(search->tree, entity.index)->recipe.archetype->is_local;
    else
        search->found |= index_is_local(entity.index);
    return entity;
}

/* Nothing of the simulation may depend on a local entity. */
static tw_status check_local(const struct tree *tree, struct node *node, struct error *error)
{
    struct local_search search = {{.target = note_local}, tree, false};

    if (node->recipe.archetype->is_local)
        return node->is_global
                   ? error_set(error, TW_BAD_INPUT,
                               "\"%s\" is the world entity, so it cannot have tw_local", node->name)
                   : TW_OK;
    note_local(&search.redirection, node->outer_parent);
    if (search.found)
        return error_set(error, TW_BAD_INPUT,
                         "\"%s\" has a local parent, so it needs the tag tw_local too", node->name);
    redirect_recipe(&search.redirection, &node->recipe);
    return search.found
               ? error_set(error, TW_BAD_INPUT,
                           "\"%s\" refers to a local entity, so it needs the tag tw_local too",
                           node->name)
               : TW_OK;
}

tw_status tree_finish(struct tree *tree, struct store *store, struct error *error)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node *node = tree_at(tree, i);
        struct search search = {.redirection.target = note_reference};

        if (node->parent != NO_NODE && tree_at(tree, node->parent)->recipe.archetype->is_local &&
            !recipe_add(&node->recipe, store->local))
            return error_no_memory(error);
        if (recipe_finish(&node->recipe, store, error))
            return error->status;
        redirect_recipe(&search.redirection, &node->recipe);
        node->has_references = search.found;
    }
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (check_local(tree, tree_at(tree, i), error))
            return error->status;
    }
    tree->is_finished = true;
    return TW_OK;
}

static tw_entity entity_at(const struct node *node, size_t index)
{
    if (node->is_global)
        return GLOBAL_ENTITY;
    return node->rows.count ? node_entities(node)[index] : tw_null();
}

tw_entity tree_first_entity(const struct tree *tree, uint32_t node)
{
    return entity_at(tree_at(tree, node), 0);
}

/* Each node's entities are in the order of their ancestors, so relatives lie equally far along. */
static tw_entity relative_of(const struct node *node, size_t index, const struct node *other)
{
    return entity_at(other,
                     (size_t)((uint64_t)index * other->rows.count / larger(node->rows.count, 1)));
}

struct filling {
    struct redirection redirection;
    const struct tree *tree;
    const struct node *node;
};

static tw_entity resolve(struct redirection *redirection, tw_entity entity)
{
    const struct filling *filling = (const struct filling *)redirection;

    if (!is_tree_reference(entity))
        return entity;
    if (entity.index >= filling->tree->nodes.count)
        return tw_null();
    return relative_of(filling->node, redirection->row, tree_at(filling->tree, entity.index));
}

/* A parent that should exist already may be gone, and its children go with it. */
static void attach(tw_context *tw, tw_entity entity, tw_entity parent, const char *site)
{
    if (tw_is_null(parent))
        tw_destroy_entities(tw, &entity, 1, site);
    else
        tw_set_parent_of(tw, entity, parent, site);
}

static bool fill_node(const struct tree *tree, struct node *node, tw_context *tw, const char *site)
{
    struct filling filling = {{.target = resolve}, tree, node};
    const tw_entity parent =
        node->parent == NO_NODE ? node->outer_parent : tree_reference(node->parent);

    if (node->is_global) {
        redirect_recipe(&filling.redirection, &node->recipe);
        return recipe_give(&node->recipe, tw->world, GLOBAL_ENTITY);
    }
    if (!node->rows.count)
        return true;
    for (size_t i = 0; (node->entity_name || !tw_is_null(parent)) && i < node->rows.count; i++) {
        const tw_entity entity = entity_at(node, i);

        filling.redirection.row = i;
        if (node->entity_name && *node->entity_name &&
            !names_set(&tw->world->store.names, entity.index, node->entity_name))
            return false;
        if (!tw_is_null(parent))
            attach(tw, entity, resolve(&filling.redirection, parent), site);
    }
    if (!rows_fill(&node->rows, &node->recipe))
        return false;
    if (node->has_references)
        redirect_rows(&filling.redirection, &node->rows);
    return true;
}

bool tree_spawn(struct tree *tree, tw_context *tw, size_t copies, const char *site)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        struct node *node = tree_at(tree, i);
        const size_t count =
            node->count *
            (node->parent == NO_NODE ? copies : tree_at(tree, node->parent)->rows.count);

        node->rows = (struct staged_rows){.count = node->existing ? count : 0};
        if (count && !node->is_global && !node->existing &&
            !rows_spawn(&node->rows, tw->world, node->recipe.archetype, count, site))
            return false;
    }
    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (!tree_at(tree, i)->existing && !fill_node(tree, tree_at(tree, i), tw, site))
            return false;
    }
    return true;
}

void tree_free(struct tree *tree)
{
    for (size_t i = 0; i < tree->nodes.count; i++) {
        recipe_free(&tree_at(tree, i)->recipe);
        map_free(&tree_at(tree, i)->children);
        map_free(&tree_at(tree, i)->deeper);
    }
    array_free(&tree->nodes);
    tree->is_finished = false;
}
