/* One entity, with its values. */
#include "entity.h"

#include "api.h"
#include "links.h"

#include <stdlib.h>

enum { MOST_CHILDREN = 100, MOST_BUFFER_ITEMS = 100 };

static const char *kind_name(uint32_t kind)
{
    static const char *const names[] = {
        [0] = "unknown",        [TW_INT8] = "int8",   [TW_UINT8] = "uint8",   [TW_INT16] = "int16",
        [TW_UINT16] = "uint16", [TW_INT32] = "int32", [TW_UINT32] = "uint32", [TW_INT64] = "int64",
        [TW_UINT64] = "uint64", [TW_FLOAT] = "float", [TW_DOUBLE] = "double", [TW_BOOL] = "bool",
        [TW_ENTITY] = "entity", [TW_CHARS] = "text",
    };

    return names[kind < sizeof names / sizeof *names ? kind : 0];
}

static size_t format(const tw_type *type, const tw_field *field, const void *value, char *text,
                     size_t capacity)
{
    return field ? tw_format_field(field, value, text, capacity)
                 : tw_format_value(type, value, text, capacity);
}

/* One field or, if that is null, the whole value. It travels as a string, since a reader of JSON
 * may round a 64-bit number. */
static json_t *value_json(const tw_type *type, const tw_field *field, const void *value)
{
    char probe[1];
    const size_t capacity = format(type, field, value, probe, sizeof probe) + 1;
    char *text = malloc(capacity);

    if (!text)
        return NULL;
    format(type, field, value, text, capacity);

    json_t *string = text_json(text);
    free(text);
    return string;
}

/* Each has the text that the field shows for that value. */
static json_t *names_json(const tw_enum *names, const tw_field *field)
{
    json_t *list = json_array();

    for (size_t i = 0; names && i < names->count; i++) {
        const tw_field wide = {.kind = field->kind == TW_UINT64 ? TW_UINT64 : TW_INT64,
                               .bytes = sizeof(int64_t)};

        list_append(&list, json_pack("{so so}", "name", text_json(names->values[i].name), "text",
                                     value_json(NULL, &wide, &names->values[i].value)));
    }
    return list;
}

static json_t *fields_json(const tw_type *type, const void *value)
{
    json_t *fields = json_array();

    for (uint32_t i = 0; value && i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];

        list_append(&fields,
                    json_pack("{so ss so so}", "name", text_json(field->name), "kind",
                              kind_name(field->kind), "text", value_json(type, field, value),
                              "names", names_json(tw_find_enum(type, field->name), field)));
    }
    return fields;
}

static json_t *buffer_json(tw_context *tw, tw_entity entity, const tw_type *type)
{
    size_t count = 0;
    const char *values = tw_buffer_type(tw, entity, type, &count);
    json_t *items = json_array();

    for (size_t i = 0; i < count && i < MOST_BUFFER_ITEMS; i++)
        list_append(&items, value_json(type, NULL, values + i * type->bytes));
    return json_pack("{sI so}", "length", (json_int_t)count, "items", items);
}

static json_t *component_json(tw_context *tw, tw_entity entity, tw_id id)
{
    const tw_type *type = tw_type_by_id(tw, id);
    const uint32_t flags = tw_component_flags_of(tw, id);
    const bool is_buffer = flags & TW_BUFFER;
    const void *value = type->bytes && !is_buffer ? tw_get_type(tw, entity, type) : NULL;

    return json_pack("{so sb sb sb sb so so}", "name", text_json(type->name), "tag", !type->bytes,
                     "sparse", (flags & TW_SPARSE) != 0, "transient", (flags & TW_TRANSIENT) != 0,
                     "enabled", !(flags & TW_ENABLEABLE) || tw_enabled_type(tw, entity, type),
                     "fields", fields_json(type, value), "buffer",
                     is_buffer ? buffer_json(tw, entity, type) : json_null());
}

struct reply entity_describe(tw_context *tw, tw_entity entity)
{
    json_t *components = components_json(tw, tw_archetype_of(tw, entity), entity, component_json);
    json_t *children = json_array();
    tw_entity child = tw_first_child(tw, entity);

    for (size_t i = 0; i < MOST_CHILDREN && !tw_is_null(child); i++) {
        list_append(&children, handle_json(child));
        child = tw_next_sibling(tw, child);
    }
    return reply_with(json_pack("{so so sb so so so so so}", "id", handle_json(entity), "name",
                                text_json(tw_name(tw, entity)), "alive", tw_alive(tw, entity),
                                "parent", handle_json(tw_parent(tw, entity)), "children", children,
                                "components", components, "links", links_from(tw, entity),
                                "linked_by", links_to(tw, entity)));
}

struct reply entity_find(tw_context *tw, const struct request *request, tw_entity *entity)
{
    *entity = request_handle(tw, request, "id");
    if (tw_is_null(*entity))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"id\" must be a handle, such as \"7:1\"");
    if (!tw_exists(tw, *entity))
        return reply_error(MHD_HTTP_NOT_FOUND, "entity %u:%u does not exist", entity->index,
                           entity->generation);
    return (struct reply){0};
}

struct reply api_entity(tw_context *tw, const struct request *request)
{
    tw_entity entity;
    const struct reply refusal = entity_find(tw, request, &entity);

    return refusal.status ? refusal : entity_describe(tw, entity);
}
