#include "scene/plan.h"

#include "scene/redirect.h"

struct spawned {
    struct redirection redirection;
    const struct tree *entries;
};

static bool is_plan_reference(tw_entity entity)
{
    return tw_same(entity, plan_reference(entity.index));
}

static tw_entity to_node(struct redirection *redirection TW_UNUSED, tw_entity entity)
{
    return is_plan_reference(entity) ? tree_reference(entity.index) : entity;
}

static tw_entity to_handle(struct redirection *redirection, tw_entity entity)
{
    const struct tree *entries = ((const struct spawned *)redirection)->entries;

    return is_plan_reference(entity) && entity.index < entries->nodes.count
               ? tree_first_entity(entries, entity.index)
               : entity;
}

static void redirect_tree(struct redirection *redirection, const struct tree *tree)
{
    for (size_t i = 0; i < tree->nodes.count; i++)
        redirect_recipe(redirection, &tree_at(tree, i)->recipe);
}

static tw_status find_archetypes(struct tree *entries, struct store *store, struct error *error)
{
    const tw_status status = tree_finish(entries, store, error);
    const struct node *entry = entries->nodes.items;

    if (status != TW_FAILED)
        return status;
    while (entry->recipe.archetype)
        entry++;
    return error_set(error, TW_BAD_INPUT, "entry \"%s\": %s", entry->name, error->message);
}

tw_status plan_spawn(struct scene_plan *plan, tw_context *tw, struct error *error)
{
    struct spawned spawned = {{.target = to_handle}, &plan->entries};

    redirect_tree(&(struct redirection){.target = to_node}, &plan->entries);
    if (find_archetypes(&plan->entries, &tw->world->store, error))
        return error->status;

    const bool done = tree_spawn(&plan->entries, tw, 1, NULL);
    for (size_t i = 0; done && i < plan->prefabs.count; i++)
        redirect_tree(&spawned.redirection, &plan->prefabs.items[i]);
    if (world_status(tw->world) != TW_OK)
        return error_set(error, world_status(tw->world), "%s", tw_error(tw));
    return done ? TW_OK : error_no_memory(error);
}

void plan_free(struct scene_plan *plan)
{
    for (size_t i = 0; i < plan->prefabs.count; i++)
        tree_free(&plan->prefabs.items[i]);
    tree_free(&plan->entries);
    array_free(&plan->prefabs);
}
