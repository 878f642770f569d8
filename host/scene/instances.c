/* Entities made from a prefab, and from another entity. */
#include "entity/paths.h"
#include "scene/redirect.h"
#include "scene/scenes.h"
#include "store/owned.h"

static void clear_handles(tw_entity *out, size_t count)
{
    if (out)
        values_fill((char *)out, sizeof *out, count, NULL);
}

static tw_status hand_out(const struct staged_rows *rows, tw_entity *out)
{
    if (out)
        memcpy(out, rows->table->entities + rows->first, rows->count * sizeof *out);
    return TW_OK;
}

bool tw_has_prefab(tw_context *tw, const char *prefab)
{
    return prefab && scene_list_prefab(scenes_of(tw->world), prefab);
}

static struct tree *find_tree(tw_world *world, const char *name, struct error *error)
{
    struct prefab *prefab = scene_list_prefab(scenes_of(world), name);

    if (!prefab) {
        struct suggestion suggestion = {.word = name};

        scene_list_suggest_prefab(scenes_of(world), &suggestion);
        error_set(error, TW_BAD_INPUT, "no loaded scene defines the prefab \"%s\"", name);
        error_suggest(error, &suggestion);
        return NULL;
    }

    struct tree *tree = prefab_tree(prefab, world, error);
    if (!tree || tree->is_finished)
        return tree;
    if (tree_finish(tree, &world->store, error))
        return NULL;
    /* The prefab keeps the recipes. */
    for (size_t i = 0; i < tree->nodes.count; i++)
        tree_at(tree, i)->recipe.archetype->archetype->is_pinned = true;
    return tree;
}

tw_status tw_instantiate_entities(tw_context *tw, const char *prefab, size_t count, tw_entity *out,
                                  const char *site)
{
    static const char call[] = "tw_instantiate";
    tw_world *world = tw->world;
    struct error error;

    clear_handles(out, count);
    if (!scenes_allow_for(tw, true, call))
        return TW_MISUSE;
    if (!prefab)
        return calls_misuse(context_calls(tw), call, "the name is null");
    if (world->changes.closing)
        return TW_OK;

    struct tree *tree = find_tree(world, prefab, &error);
    if (!tree)
        return context_fail(tw, call, &error);
    if (!scenes_allow_for(tw, tree_at(tree, 0)->recipe.archetype->is_local, call))
        return TW_MISUSE;
    if (!count)
        return TW_OK;
    if (tree_spawn(tree, tw, count, site))
        return hand_out(&tree_at(tree, 0)->rows, out);
    return world_status(world) ? world_status(world) : calls_no_memory(context_calls(tw), call);
}

tw_entity tw_instantiate_entity(tw_context *tw, const char *prefab, const char *site)
{
    tw_entity entity;

    tw_instantiate_entities(tw, prefab, 1, &entity, site);
    return entity;
}

static struct table *clone_archetype(struct store *store, tw_entity original, struct error *error)
{
    const struct table *table = store_table_of(store, entities_find(&store->entities, original));
    tw_archetype *archetype = table->archetype;

    if (!store_is_alive(store, original) || table->is_global) {
        error_set(error, TW_BAD_INPUT, "cannot clone entity %u:%u: it is %s", original.index,
                  original.generation, table->is_global ? "the global entity" : "not alive");
        return NULL;
    }
    for (size_t i = 0; archetype && i < store->pools.list.count; i++) {
        const struct pool *pool = store->pools.list.items[i];

        if (pool_place(pool, original.index))
            archetype =
                archetypes_follow(&store->archetypes, archetype, pool->type, EDGE_ADD, error);
    }

    const tw_archetype *whole = archetype;
    for (size_t i = 0; archetype && i < whole->count; i++) {
        struct type *type = whole->types[i];

        if ((type->flags & TW_CLEANUP) || types_is_identity(&store->types, type)) {
            archetype = archetypes_follow(&store->archetypes, archetype, type, EDGE_REMOVE, error);
        } else if (type->release.function && !type->copy.function) {
            error_set(error, TW_BAD_INPUT,
                      "cannot clone \"%s\": it has a release hook but no copy hook",
                      type->layout.name);
            return NULL;
        }
    }
    return archetype ? store_table_for(store, archetype, error) : NULL;
}

/* A row that the hook has not made its own keeps the defaults, which are safe to release. */
static tw_status copy_with_hook(const struct staged_rows *rows, const struct type *type,
                                const char *value, struct calls *calls)
{
    const struct column *column = table_column(rows->table, type);
    size_t made = 0;
    const tw_status status =
        values_copy(type, column_at(column, rows->first),
                    (struct originals){.values = value, .count = rows->count}, &made, calls);

    if (status != TW_OK)
        column_fill_initial(column, rows->first + made, 1);
    return status;
}

static tw_status copy_values(tw_context *tw, const struct staged_rows *rows, tw_entity original)
{
    const tw_archetype *archetype = rows->table->archetype;
    struct error error;

    for (size_t i = 0; i < archetype->count; i++) {
        const struct type *type = archetype->types[i];
        const struct cell cell = store_find(&tw->world->store, original, type);
        size_t count = 0;

        if (!cell.column)
            __builtin_unreachable(); /* the archetype was made from the original's components */

        const char *values = column_items(cell.column, cell.row, &count);
        if (column_is_off(cell.column, cell.row))
            rows_switch_off(rows, type);
        if (!type->copy.function && !rows_set(rows, type, values, count))
            return calls_no_memory(context_calls(tw), "tw_clone");

        const tw_status status =
            type->copy.function ? copy_with_hook(rows, type, values, context_calls(tw)) : TW_OK;
        if (status != TW_OK) {
            error_set(&error, status, "cannot clone \"%s\": its copy hook failed",
                      type->layout.name);
            return context_refuse(tw, &error);
        }
    }
    return TW_OK;
}

static void copy_parent(tw_context *tw, const struct staged_rows *rows, tw_entity original,
                        const char *site)
{
    const tw_entity parent = tw_parent(tw, original);

    for (size_t i = 0; !tw_is_null(parent) && i < rows->count; i++)
        tw_set_parent_of(tw, rows->table->entities[rows->first + i], parent, site);
}

tw_status tw_clone_entities(tw_context *tw, tw_entity original, size_t count, tw_entity *out,
                            const char *site)
{
    tw_world *world = tw->world;
    struct staged_rows rows;
    struct error error;

    error.status = TW_OK;
    clear_handles(out, count);
    if (!scenes_allow_for(tw, index_is_local(original.index), "tw_clone"))
        return TW_MISUSE;
    original = thread_sight(tw->thread, original);

    struct table *archetype = clone_archetype(&world->store, original, &error);
    if (!archetype) {
        changes_explain_dead(&world->changes, original, &error);
        return context_refuse(tw, &error);
    }
    if (!count || world->changes.closing)
        return TW_OK;

    const struct changes_mark mark = changes_mark(&world->changes);
    if (!rows_spawn(&rows, world, archetype, count, site))
        return world_status(world);

    const tw_status status = copy_values(tw, &rows, original);
    if (status != TW_OK) {
        changes_roll_back(&world->changes, mark);
        return status;
    }
    copy_parent(tw, &rows, original, site);
    return hand_out(&rows, out);
}

tw_entity tw_clone_entity(tw_context *tw, tw_entity original, const char *site)
{
    tw_entity entity;

    tw_clone_entities(tw, original, 1, &entity, site);
    return entity;
}

struct copy {
    tw_entity original;
    struct table *archetype;
    struct staged_rows row;
};

/* One tw_clone_tree. */
struct cloning {
    struct redirection redirection;
    tw_context *tw;
    const struct hierarchy *hierarchy;
    ARRAY(struct copy) copies; /* parents first */
    struct map by_index;       /* of the original */
};

/* The copy of an entity of the tree; any other stays as it is. */
static tw_entity copy_of(struct redirection *redirection, tw_entity entity)
{
    const struct cloning *cloning = (const struct cloning *)redirection;
    const struct map_entry *entry = map_find(&cloning->by_index, entity.index);
    const struct copy *copy = entry ? &cloning->copies.items[entry->number] : NULL;

    return copy && tw_same(copy->original, entity) ? copy->row.table->entities[copy->row.first]
                                                   : entity;
}

/* Returns a status that has been reported, as do the two below. */
static tw_status list_original(struct cloning *cloning, tw_entity original)
{
    tw_context *tw = cloning->tw;
    struct error error = {0};
    struct table *archetype = clone_archetype(&tw->world->store, original, &error);

    if (!archetype) {
        changes_explain_dead(&tw->world->changes, original, &error);
        return context_refuse(tw, &error);
    }

    struct map_entry *entry = map_insert(&cloning->by_index, original.index);
    if (!entry || !array_push(&cloning->copies, (struct copy){original, archetype, {0}}))
        return calls_no_memory(context_calls(tw), "tw_clone_tree");
    entry->number = cloning->copies.count - 1;
    return TW_OK;
}

static tw_status complete_copy(struct cloning *cloning, const struct copy *copy, const char *site)
{
    tw_context *tw = cloning->tw;
    struct store *store = &tw->world->store;
    const tw_entity entity = copy_of(&cloning->redirection, copy->original);
    const uint32_t parent = hierarchy_get(cloning->hierarchy, copy->original.index).parent;
    const tw_entity outer = hierarchy_outer_parent(cloning->hierarchy, copy->original.index);
    const char *name = names_get(&store->names, copy->original.index);
    const tw_status status = copy_values(tw, &copy->row, copy->original);

    if (status != TW_OK)
        return status;
    redirect_rows(&cloning->redirection, &copy->row);
    if (name && copy != cloning->copies.items && !names_set(&store->names, entity.index, name))
        return calls_no_memory(context_calls(tw), "tw_clone_tree");
    if (!tw_is_null(outer))
        tw_set_parent_of(tw, entity, outer, site);
    if (parent)
        tw_set_parent_of(tw, entity,
                         copy_of(&cloning->redirection, entities_at(&store->entities, parent)),
                         site);
    return TW_OK;
}

static tw_status clone_tree(struct cloning *cloning, tw_entity root, const char *site)
{
    tw_world *world = cloning->tw->world;
    tw_status status = list_original(cloning, root);

    for (uint32_t at = root.index;
         status == TW_OK && (at = hierarchy_walk(cloning->hierarchy, root.index, at, true));)
        status = list_original(cloning, entities_at(&world->store.entities, at));
    for (size_t i = 0; status == TW_OK && i < cloning->copies.count; i++) {
        struct copy *copy = &cloning->copies.items[i];

        if (!rows_spawn(&copy->row, world, copy->archetype, 1, site))
            status = world_status(world);
    }
    for (size_t i = 0; status == TW_OK && i < cloning->copies.count; i++)
        status = complete_copy(cloning, &cloning->copies.items[i], site);
    return status;
}

static bool is_queued_spawn(const struct store *store, tw_entity entity)
{
    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));

    return store_is_alive(store, entity) && table->home != table;
}

tw_entity tw_clone_tree_of(tw_context *tw, tw_entity root, const char *site)
{
    struct changes *changes = &tw->world->changes;
    struct cloning cloning = {
        .redirection.target = copy_of, .tw = tw, .hierarchy = &tw->world->store.hierarchy};
    struct hierarchy foreseen = {0};
    tw_entity copy = {0};

    if (!scenes_allow_for(tw, index_is_local(root.index), "tw_clone_tree") || changes->closing)
        return copy;
    root = thread_sight(tw->thread, root);

    const struct changes_mark mark = changes_mark(changes);
    if (is_queued_spawn(&tw->world->store, root))
        cloning.hierarchy = &foreseen;
    if (cloning.hierarchy == &foreseen &&
        !hierarchy_foresee(&foreseen, changes, index_is_local(root.index)))
        calls_no_memory(context_calls(tw), "tw_clone_tree");
    else if (clone_tree(&cloning, root, site) == TW_OK)
        copy = copy_of(&cloning.redirection, root);
    else
        changes_roll_back(changes, mark);
    array_free(&foreseen.by_index);
    array_free(&foreseen.local);
    array_free(&cloning.copies);
    map_free(&cloning.by_index);
    return copy;
}
