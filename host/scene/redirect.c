#include "scene/redirect.h"

static void redirect_field(struct redirection *redirection, const tw_field *field, char *value)
{
    for (size_t at = 0; at < field->bytes; at += sizeof(tw_entity)) {
        tw_entity entity;

        memcpy(&entity, value + field->offset + at, sizeof entity);
        entity = redirection->target(redirection, entity);
        memcpy(value + field->offset + at, &entity, sizeof entity);
    }
}

void redirect_values(struct redirection *redirection, const tw_type *layout, char *values,
                     size_t count)
{
    for (uint32_t k = 0; k < layout->field_count; k++) {
        for (size_t i = 0; layout->fields[k].kind == TW_ENTITY && i < count; i++)
            redirect_field(redirection, &layout->fields[k], values + i * layout->bytes);
    }
}

void redirect_recipe(struct redirection *redirection, struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->ingredients.count; i++) {
        const struct ingredient *ingredient = &recipe->ingredients.items[i];

        redirect_values(redirection, &ingredient->type->layout, recipe_value(recipe, ingredient, 0),
                        ingredient->count);
    }
}

static void redirect_column(struct redirection *redirection, const struct staged_rows *rows,
                            const struct column *column, const tw_field *field)
{
    const struct type *type = column->type;

    for (redirection->row = 0; redirection->row < rows->count; redirection->row++) {
        void *value = column_at(column, rows->first + redirection->row);
        size_t count = 1;
        char *items = type->flags & TW_BUFFER ? buffer_items(value, &count) : value;

        for (size_t item = 0; item < count; item++)
            redirect_field(redirection, field, items + item * type->layout.bytes);
    }
}

void redirect_rows(struct redirection *redirection, const struct staged_rows *rows)
{
    for (uint32_t i = 0; i < rows->table->column_count; i++) {
        const struct column *column = &rows->table->columns[i];

        for (uint32_t k = 0; !column->is_switch && k < column->type->layout.field_count; k++) {
            if (column->type->layout.fields[k].kind == TW_ENTITY)
                redirect_column(redirection, rows, column, &column->type->layout.fields[k]);
        }
    }
}
