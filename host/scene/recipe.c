#include "scene/recipe.h"

struct ingredient *recipe_find(const struct recipe *recipe, const struct type *type)
{
    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        if (recipe->ingredients.items[i].type == type)
            return &recipe->ingredients.items[i];
    }
    return NULL;
}

bool recipe_reset(struct recipe *recipe, struct ingredient *ingredient, uint32_t count)
{
    const tw_type *layout = &ingredient->type->layout;
    const size_t at = recipe->values.count;

    if (!array_extend(&recipe->values, at + (size_t)count * layout->bytes))
        return false;
    ingredient->at = at;
    ingredient->count = count;
    for (size_t item = 0; layout->defaults && layout->bytes && item < count; item++)
        memcpy(recipe_value(recipe, ingredient, item), layout->defaults, layout->bytes);
    return true;
}

struct ingredient *recipe_add(struct recipe *recipe, struct type *type)
{
    struct ingredient added = {.type = type};

    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        struct ingredient *ingredient = &recipe->ingredients.items[i];

        if (ingredient->type == type)
            return ingredient;
        if (type->partition && ingredient->type->partition == type->partition) {
            *ingredient = (struct ingredient){.type = type, .count = 1};
            return ingredient;
        }
    }
    if (!recipe_reset(recipe, &added, type->flags & TW_BUFFER ? 0 : 1) ||
        !array_push(&recipe->ingredients, added))
        return NULL;
    return &array_last(&recipe->ingredients);
}

bool recipe_copy(struct recipe *recipe, const struct recipe *original)
{
    return array_assign(&recipe->ingredients, &original->ingredients) &&
           array_assign(&recipe->values, &original->values);
}

tw_status recipe_finish(struct recipe *recipe, struct store *store, struct error *error)
{
    struct type *types[MAX_TYPES_PER_ENTITY + 1];
    const size_t count = smaller(recipe->ingredients.count, COUNT_OF(types));

    for (size_t i = 0; i < count; i++)
        types[i] = recipe->ingredients.items[i].type;
    recipe->archetype = store_table(store, types, count, error);
    return recipe->archetype ? TW_OK : error->status;
}

bool rows_spawn(struct staged_rows *rows, tw_world *world, struct table *archetype, size_t count,
                const char *site)
{
    *rows = (struct staged_rows){.count = count};
    rows->table = changes_spawn(&world->changes, archetype, count, site, &rows->first);
    for (uint32_t i = 0; rows->table && i < rows->table->column_count; i++)
        column_fill_initial(&rows->table->columns[i], rows->first, count);
    return rows->table != NULL;
}

static bool fill_buffer(struct buffer *buffer, const struct type *type, const void *items,
                        size_t count)
{
    if (!buffer_resize(buffer, type, count))
        return false;
    if (count)
        memcpy(buffer->items, items, count * type->layout.bytes);
    return true;
}

bool rows_set(const struct staged_rows *rows, const struct type *type, const void *values,
              size_t count)
{
    const struct column *column = table_column(rows->table, type);

    if (!(type->flags & TW_BUFFER)) {
        if (column->size)
            values_fill(column_at(column, rows->first), column->size, rows->count, values);
        return true;
    }
    for (size_t i = 0; i < rows->count; i++) {
        if (!fill_buffer((struct buffer *)column_at(column, rows->first + i), type, values, count))
            return false;
    }
    return true;
}

void rows_switch_off(const struct staged_rows *rows, const struct type *type)
{
    memset(column_at(table_column(rows->table, type) + 1, rows->first), 1, rows->count);
}

bool rows_fill(const struct staged_rows *rows, const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        const struct ingredient *ingredient = &recipe->ingredients.items[i];

        if (!rows_set(rows, ingredient->type, recipe_value(recipe, ingredient, 0),
                      ingredient->count))
            return false;
        if (ingredient->off)
            rows_switch_off(rows, ingredient->type);
    }
    return true;
}

static bool give(const struct recipe *recipe, const struct ingredient *ingredient, tw_world *world,
                 tw_entity entity)
{
    struct type *type = ingredient->type;
    const char *values = recipe_value(recipe, ingredient, 0);
    const bool is_buffer = type->flags & TW_BUFFER;
    struct commands *commands = thread_commands(&world->thread);
    const enum switching switching = ingredient->off ? SWITCH_OFF : SWITCH_ON;
    struct buffer buffer = {0};
    struct run run = {
        .operation = OP_ADD,
        .type = type,
        .author = world->thread.calls.frame->author,
        .has_values = type->value_size > 0,
    };

    if ((is_buffer && !fill_buffer(&buffer, type, values, ingredient->count)) ||
        !commands_begin(commands, &run) ||
        !commands_append(commands, &entity, 1, is_buffer ? (const char *)&buffer : values, 0)) {
        memory_free(buffer.items);
        return false;
    }
    /* A command of its own, so that the switch stands even if a later value replaces this one. */
    run.has_values = false;
    run.switching = switching;
    return !(type->flags & TW_ENABLEABLE) ||
           (commands_begin(commands, &run) && commands_append(commands, &entity, 1, NULL, 0));
}

bool recipe_give(const struct recipe *recipe, tw_world *world, tw_entity entity)
{
    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        if (!give(recipe, &recipe->ingredients.items[i], world, entity))
            return false;
    }
    return true;
}

void recipe_free(struct recipe *recipe)
{
    array_free(&recipe->ingredients);
    array_free(&recipe->values);
    recipe->archetype = NULL;
}
