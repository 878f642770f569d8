#include "scene/plan.h"

/* One spawn of a plan. */
struct spawning {
    struct scene_plan *plan;
    tw_world *world;
    struct staged_rows *rows; /* by entry */
};

static tw_entity resolve(const struct spawning *spawning, tw_entity reference)
{
    if (!tw_same(reference, plan_reference(reference.index)) ||
        reference.index >= spawning->plan->entries.count)
        return reference;

    const struct staged_rows *rows = &spawning->rows[reference.index];
    return rows->table ? rows->table->entities[rows->first] : GLOBAL_ENTITY;
}

static void resolve_value(const struct spawning *spawning, const tw_type *type, char *value)
{
    for (uint32_t i = 0; i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];

        for (size_t at = 0; field->kind == TW_ENTITY && at < field->bytes;
             at += sizeof(tw_entity)) {
            tw_entity entity;

            memcpy(&entity, value + field->offset + at, sizeof entity);
            entity = resolve(spawning, entity);
            memcpy(value + field->offset + at, &entity, sizeof entity);
        }
    }
}

static void resolve_recipe(const struct spawning *spawning, struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        const struct ingredient *ingredient = &recipe->ingredients.items[i];
        const tw_type *layout = &ingredient->type->layout;

        for (uint32_t item = 0; layout->bytes && item < ingredient->count; item++)
            resolve_value(spawning, layout, recipe_value(recipe, ingredient, item));
    }
}

static tw_status find_archetypes(struct scene_plan *plan, struct store *store, struct error *error)
{
    for (size_t i = 0; i < plan->entries.count; i++) {
        struct plan_entry *entry = &plan->entries.items[i];

        if (recipe_finish(&entry->recipe, store, error) == TW_FAILED)
            return error_set(error, TW_BAD_INPUT, "entry \"%s\": %s", entry->name, error->message);
        if (!entry->recipe.archetype)
            return error->status;
    }
    return TW_OK;
}

static bool issue_handles(const struct spawning *spawning)
{
    for (size_t i = 0; i < spawning->plan->entries.count; i++) {
        const struct plan_entry *entry = &spawning->plan->entries.items[i];

        if (entry->count && !entry->is_global &&
            !rows_spawn(&spawning->rows[i], spawning->world, entry->recipe.archetype, entry->count,
                        NULL))
            return false;
    }
    return true;
}

static bool fill_entry(const struct spawning *spawning, tw_context *tw, size_t number)
{
    struct plan_entry *entry = &spawning->plan->entries.items[number];
    const struct staged_rows *rows = &spawning->rows[number];

    resolve_recipe(spawning, &entry->recipe);
    if (entry->is_global)
        return recipe_give(&entry->recipe, spawning->world, GLOBAL_ENTITY);
    for (size_t i = 0; i < rows->count; i++) {
        const tw_entity entity = rows->table->entities[rows->first + i];

        if (*entry->name && !names_set(&spawning->world->store.names, entity.index, entry->name))
            return false;
        if (!tw_is_null(entry->parent))
            tw_set_parent_of(tw, entity, resolve(spawning, entry->parent), NULL);
    }
    return !rows->count || rows_fill(rows, &entry->recipe);
}

tw_status plan_spawn(struct scene_plan *plan, tw_context *tw, struct error *error)
{
    struct spawning spawning = {.plan = plan, .world = tw->world};

    if (find_archetypes(plan, &tw->world->store, error))
        return error->status;
    spawning.rows = memory_zeroed(plan->entries.count + 1, sizeof *spawning.rows);

    bool done = spawning.rows && issue_handles(&spawning);
    for (size_t i = 0; done && i < plan->entries.count; i++)
        done = fill_entry(&spawning, tw, i);
    for (size_t i = 0; done && i < plan->prefabs.count; i++)
        resolve_recipe(&spawning, &plan->prefabs.items[i].recipe);
    memory_free(spawning.rows);
    if (world_status(tw->world) != TW_OK)
        return error_set(error, world_status(tw->world), "%s", tw_error(tw));
    return done ? TW_OK : error_no_memory(error);
}

void plan_free(struct scene_plan *plan)
{
    for (size_t i = 0; i < plan->entries.count; i++)
        recipe_free(&plan->entries.items[i].recipe);
    for (size_t i = 0; i < plan->prefabs.count; i++)
        recipe_free(&plan->prefabs.items[i].recipe);
    array_free(&plan->entries);
    array_free(&plan->prefabs);
}
