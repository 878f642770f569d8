#include "scene/sharing.h"

#include "scene/references.h"
#include "store/hashing.h"

#include <tickwell/transfer.h>

static const struct attachment_kind share_kind = {.size = sizeof(struct share),
                                                  .free = memory_free};

struct share sharing_of(const tw_world *world)
{
    const struct share *share = world_attachment(world, &share_kind);

    return share ? *share : (struct share){0};
}

tw_status tw_share_start(tw_context *tw, uint32_t part, uint32_t parts)
{
    const struct types *types = &tw->world->store.types;

    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (part >= parts)
        return calls_misuse(context_calls(tw), __func__, "there is no part %u of %u", part, parts);
    if (!types->stable_id || !types->ghost)
        return calls_misuse(context_calls(tw), __func__,
                            "register tw_stable_id and tw_ghost first");

    struct share *share = world_need(tw->world, &share_kind);
    if (!share)
        return calls_no_memory(context_calls(tw), __func__);
    *share = (struct share){part, parts};
    return world_status(tw->world);
}

/* Goes through the nodes of a plan's entries in order. Start with only the plan set. */
struct walk {
    const struct scene_plan *plan;
    uint32_t number;
    struct node *node;
    size_t entries;         /* that it has come to */
    struct portion portion; /* of the last of those */
};

static bool walk_on(struct walk *walk)
{
    walk->number += walk->node != NULL;
    if (walk->number == walk->plan->entries.nodes.count)
        return false;
    walk->node = tree_at(&walk->plan->entries, walk->number);
    if (walk->node->parent == NO_NODE)
        walk->portion = plan_portion(walk->plan, walk->entries++);
    return true;
}

void sharing_trim(const struct scene_plan *plan, const struct store *store)
{
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        struct node *node = walk.node;

        if (!walk.portion.count)
            node->count = node->count == 1 && !tree_is_local(&plan->entries, walk.number, store);
        else if (node->parent == NO_NODE)
            node->count = (uint32_t)smaller(node->count, walk.portion.count);
    }
}

static bool make_ghost(struct recipe *recipe, const struct types *types)
{
    const struct ingredient *id = recipe_find(recipe, types->stable_id);

    recipe->ingredients.items[0] = *id;
    recipe->ingredients.count = 1;
    return recipe_add(recipe, types->ghost) != NULL;
}

/* The cut has put each entry with its parent, if the text of the files showed which that is. */
static tw_status check_parent(const struct store *store, struct json_document *document,
                              const struct node *entry, struct error *error)
{
    if (is_tree_reference(entry->outer_parent) || !store_is_ghost(store, entry->outer_parent))
        return TW_OK;
    return place_error(MEMBER(MEMBER(MEMBER(ROOT(document), "entities"), entry->name), "parent"),
                       error, EARLIER_ACROSS_RANKS);
}

tw_status sharing_prepare(tw_world *world, struct json_document *document,
                          const struct scene_plan *plan, struct error *error)
{
    const struct store *store = &world->store;

    sharing_trim(plan, store);
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        struct recipe *recipe = &walk.node->recipe;

        if (walk.node->is_global || tree_is_local(&plan->entries, walk.number, store))
            continue;
        if (!recipe_add(recipe, store->types.stable_id) ||
            (!walk.portion.count && !make_ghost(recipe, &store->types)))
            return error_no_memory(error);
        if (check_parent(store, document, walk.node, error))
            return TW_BAD_INPUT;
    }
    return TW_OK;
}

void sharing_give_ids(const tw_world *world, const struct scene_plan *plan)
{
    const uint64_t scene = scene_list_newest(scenes_of(world))->id;

    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        const struct staged_rows *rows = &walk.node->rows;
        const struct node *root = tree_at(&plan->entries, walk.node->root);
        const struct column *column =
            rows->count ? table_column(rows->table, world->store.types.stable_id) : NULL;

        if (!column)
            continue;

        tw_stable_id *ids = (tw_stable_id *)column_at(column, rows->first);
        const uint64_t name =
            hash_number(walk.number - walk.node->root, hash_text(root->name, scene));
        const uint64_t before =
            walk.portion.count ? walk.portion.first * (rows->count / root->rows.count) : 0;
        for (size_t i = 0; i < rows->count; i++) {
            if (!ids[i].value)
                ids[i].value = hash_number(before + i, name) | UINT64_C(1) << 63;
        }
    }
}
