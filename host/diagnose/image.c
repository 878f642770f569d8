#include "diagnose/image.h"

#include "base/text.h"
#include "plugin/plugins.h"
#include "reflect/compare.h"
#include "reflect/layout.h"

#include <inttypes.h>
#include <stdio.h>
#include <tickwell/scenes.h>

struct row {
    tw_entity entity;
    bool is_off;
    size_t offset; /* in the image's `values` */
    size_t count;
};

static bool add_row(struct image *image, struct row row, const void *values, size_t size)
{
    row.offset = image->values.count;
    return array_append(&image->values, values, size) && array_push(&image->rows, row);
}

static bool add_text(struct image *image, tw_entity entity, const char *text)
{
    return add_row(image, (struct row){.entity = entity, .count = 1}, text, strlen(text) + 1);
}

static bool take_component(struct image *image, const struct store *store, const struct type *type)
{
    image->layout = layout_copy(&type->layout);
    image->is_buffer = type->flags & TW_BUFFER;
    for (size_t slot = 0; image->layout && slot < store->by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];
        const struct column *column =
            table && table->count && !table->is_local ? table_column(table, type) : NULL;

        for (size_t i = 0; column && i < table->count; i++) {
            struct row row = {.entity = table->entities[i], .is_off = column_is_off(column, i)};
            const char *values = column_items(column, i, &row.count);

            if (!add_row(image, row, values, row.count * type->layout.bytes))
                return false;
        }
    }
    return image->layout != NULL;
}

static bool take_state(struct image *image, const tw_context *plugin)
{
    image->layout = layout_copy(plugin->state_layout);
    return image->layout &&
           add_row(image, (struct row){.count = 1}, plugin->state, plugin->state_layout->bytes);
}

/* Null if the entity has no share in the part. */
static const char *aspect_of(const struct store *store, const char *part, uint32_t index,
                             char text[IMAGE_TEXT_SIZE])
{
    const struct tree_node node = hierarchy_get(&store->hierarchy, index);

    if (strcmp(part, "(names)") == 0)
        return names_get(&store->names, index);
    if (strcmp(part, "(parents)") != 0)
        return "present";
    if (!node.parent)
        return NULL;
    (void)snprintf(text, IMAGE_TEXT_SIZE, "child of %" PRIu32 ", after sibling %" PRIu32,
                   node.parent, node.previous);
    return text;
}

static bool take_aspect(struct image *image, const struct store *store)
{
    char room[IMAGE_TEXT_SIZE];

    for (uint32_t index = 0; index < store->entities.records.count; index++) {
        const char *text = store->entities.records.items[index]
                               ? aspect_of(store, image->part.name, index, room)
                               : NULL;

        if (text && !add_text(image, entities_at(&store->entities, index), text))
            return false;
    }
    return true;
}

static bool fill(struct image *image, const tw_world *world)
{
    const struct type *type = types_find(&world->store.types, image->part.name);

    if (image->part.is_state)
        return take_state(image, plugins_find(world, image->part.name)->context);
    return type ? take_component(image, &world->store, type) : take_aspect(image, &world->store);
}

struct image *image_take(const tw_world *world, const struct checksum_part *part)
{
    struct image *image = memory_zeroed(1, sizeof *image);

    if (!image)
        return NULL;
    image->part = (struct checksum_part){text_copy(part->name), part->is_state, part->value};
    if (image->part.name && fill(image, world))
        return image;
    image_free(image);
    return NULL;
}

void image_free(struct image *image)
{
    if (!image)
        return;
    memory_free((void *)image->part.name);
    memory_free(image->layout);
    array_free(&image->rows);
    array_free(&image->values);
    memory_free(image);
}

static bool say(struct image_difference *difference, const char *first, const char *second)
{
    (void)snprintf(difference->values[0], IMAGE_TEXT_SIZE, "%s", first);
    (void)snprintf(difference->values[1], IMAGE_TEXT_SIZE, "%s", second);
    return true;
}

/* One value in each of two images, whose layouts may differ. */
struct pair {
    const tw_type *layouts[2];
    const char *values[2];
};

static bool field_is_alike(const struct pair *pair, const tw_field *const fields[2])
{
    if (!fields[0] || !fields[1] || fields[0]->kind != fields[1]->kind ||
        fields[0]->bytes != fields[1]->bytes)
        return false;

    const tw_field alone = {.kind = fields[0]->kind, .bytes = fields[0]->bytes};
    return !field_differs(&alone, pair->values[0] + fields[0]->offset,
                          pair->values[1] + fields[1]->offset);
}

static void show_field(const struct pair *pair, const tw_field *const fields[2],
                       struct image_difference *difference)
{
    say(difference, "no such field", "no such field");
    for (size_t side = 0; side < 2; side++) {
        char *text = difference->values[side];

        if (fields[side])
            tw_format_field(fields[side], pair->values[side], text, IMAGE_TEXT_SIZE);
        if (fields[0] && fields[1] && fields[0]->kind != fields[1]->kind)
            (void)snprintf(text + strlen(text), IMAGE_TEXT_SIZE - strlen(text), " (%s)",
                           layout_kind_name((tw_kind)fields[side]->kind));
    }
}

/* The name of the first field that differs, or null. */
static const char *compare_values(const struct pair *pair, struct image_difference *difference)
{
    for (size_t side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < pair->layouts[side]->field_count; i++) {
            const char *name = pair->layouts[side]->fields[i].name;
            const tw_field *const fields[2] = {tw_find_field(pair->layouts[0], name),
                                               tw_find_field(pair->layouts[1], name)};

            if (!field_is_alike(pair, fields)) {
                show_field(pair, fields, difference);
                return name;
            }
        }
    }
    return NULL;
}

static const char *value_at(const struct image *image, const struct row *row, size_t item)
{
    const size_t size = image->layout ? image->layout->bytes : 0;

    return image->values.items ? image->values.items + row->offset + item * size : "";
}

static bool rows_differ(const struct image *first, const struct row *a, const struct image *second,
                        const struct row *b, struct image_difference *difference)
{
    if (!first->layout || !second->layout)
        return !first->layout && !second->layout &&
               strcmp(value_at(first, a, 0), value_at(second, b, 0)) != 0 &&
               say(difference, value_at(first, a, 0), value_at(second, b, 0));
    if (a->is_off != b->is_off)
        return say(difference, a->is_off ? "off" : "on", b->is_off ? "off" : "on");
    for (size_t item = 0; item < smaller(a->count, b->count); item++) {
        const struct pair pair = {{first->layout, second->layout},
                                  {value_at(first, a, item), value_at(second, b, item)}};
        const char *field = compare_values(&pair, difference);

        if (field && first->is_buffer)
            (void)snprintf(difference->field, IMAGE_TEXT_SIZE, "[%zu].%s", item, field);
        else if (field)
            (void)snprintf(difference->field, IMAGE_TEXT_SIZE, "%s", field);
        if (field)
            return true;
    }
    if (a->count == b->count)
        return false;
    (void)snprintf(difference->values[0], IMAGE_TEXT_SIZE, "%zu items", a->count);
    (void)snprintf(difference->values[1], IMAGE_TEXT_SIZE, "%zu items", b->count);
    return true;
}

static int order_of_rows(const void *first, const void *second)
{
    const tw_entity a = ((const struct row *)first)->entity;
    const tw_entity b = ((const struct row *)second)->entity;

    if (a.index != b.index)
        return a.index < b.index ? -1 : 1;
    return (a.generation > b.generation) - (a.generation < b.generation);
}

static size_t sort_rows(const struct image *image)
{
    if (image)
        array_sort(&image->rows, order_of_rows);
    return image ? image->rows.count : 0;
}

bool images_differ(struct image *first, struct image *second, struct image_difference *difference)
{
    const size_t first_count = sort_rows(first);
    const size_t second_count = sort_rows(second);

    *difference = (struct image_difference){0};
    for (size_t i = 0; i < first_count || i < second_count; i++) {
        const struct row *a = i < first_count ? &first->rows.items[i] : NULL;
        const struct row *b = i < second_count ? &second->rows.items[i] : NULL;

        if (a && (!b || order_of_rows(a, b) < 0)) {
            difference->entity = a->entity;
            return say(difference, "present", "absent");
        }
        if (!b)
            break;
        difference->entity = b->entity;
        if (!a || order_of_rows(a, b) > 0)
            return say(difference, "absent", "present");
        if (rows_differ(first, a, second, b, difference))
            return true;
    }
    return false;
}
