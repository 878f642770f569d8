#include "scene/sharing.h"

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
    tw->world->store.sharer = tw->author;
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
        /* A later scene's path leads to the first of a child's copies, but two of an entry's show
         * that its name is ambiguous. */
        const uint32_t as_ghosts = node->parent == NO_NODE ? 2 : 1;

        if (walk.portion.count && node->parent == NO_NODE)
            node->count = (uint32_t)smaller(node->count, walk.portion.count);
        else if (!walk.portion.count)
            node->count = tree_is_local(&plan->entries, walk.number, store)
                              ? 0
                              : (uint32_t)smaller(node->count, as_ghosts);
    }
}

static bool make_ghost(struct recipe *recipe, const struct types *types)
{
    const struct ingredient *id = recipe_find(recipe, types->stable_id);

    recipe->ingredients.items[0] = *id;
    recipe->ingredients.count = 1;
    return recipe_add(recipe, types->ghost) != NULL;
}

bool sharing_prepare(const struct scene_plan *plan, const struct store *store)
{
    sharing_trim(plan, store);
    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        struct recipe *recipe = &walk.node->recipe;

        if (walk.node->is_global || tree_is_local(&plan->entries, walk.number, store))
            continue;
        if (!recipe_add(recipe, store->types.stable_id) ||
            (!walk.portion.count && !make_ghost(recipe, &store->types)))
            return false;
    }
    return true;
}

/* What an entity's id is made from. */
struct origin {
    uint64_t scene, entry, node, copy;
};

/* The ids in a dump are those of another run, whose steps this one will go through again. So
 * tw_child_id would give them a second time. */
static void give_ids(tw_stable_id *ids, size_t count, struct origin origin)
{
    const uint64_t is_made = UINT64_C(1) << 63;

    for (size_t i = 0; i < count; i++, origin.copy++) {
        if (!ids[i].value || (ids[i].value & is_made))
            ids[i].value = XXH3_64bits(&origin, sizeof origin) | is_made;
    }
}

void sharing_give_ids(const tw_world *world, const struct scene_plan *plan)
{
    const uint64_t scene = scene_list_newest(scenes_of(world))->id;

    for (struct walk walk = {.plan = plan}; walk_on(&walk);) {
        const struct staged_rows *rows = &walk.node->rows;
        const struct node *root = tree_at(&plan->entries, walk.node->root);
        const struct column *column =
            rows->count ? table_column(rows->table, world->store.types.stable_id) : NULL;
        const uint64_t first = walk.portion.count ? walk.portion.first : 0;

        if (column)
            give_ids((tw_stable_id *)column_at(column, rows->first), rows->count,
                     (struct origin){scene, hash_text(root->name, 0), walk.number - walk.node->root,
                                     first * (rows->count / root->rows.count)});
    }
}
