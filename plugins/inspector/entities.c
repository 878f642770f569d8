/* Finding entities, and reading and editing their values. */
#include "api.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_PAGE = 50, LARGEST_PAGE = 500, MOST_CHILDREN = 100, MOST_BUFFER_ITEMS = 100 };

struct page {
    uint64_t offset;
    uint64_t limit;
    uint64_t total; /* the matches so far */
    json_t *entities;
};

static json_t *summary_json(tw_context *tw, tw_entity entity)
{
    return json_pack("{so so so}", "id", handle_json(entity), "name",
                     text_json(tw_name(tw, entity)), "components",
                     archetype_json(tw, tw_archetype_of(tw, entity)));
}

/* Counts them all, but touches only those that fall on the page. */
static void add_matches(tw_context *tw, struct page *page, const tw_entity *entities, size_t count)
{
    const uint64_t first = page->offset > page->total ? page->offset - page->total : 0;

    for (uint64_t i = first; i < count && page->total + i < page->offset + page->limit; i++)
        list_append(&page->entities, summary_json(tw, entities[i]));
    page->total += count;
}

static void add_named(tw_context *tw, struct page *page, const tw_batch *batch, const char *part)
{
    const tw_entity handle = handle_from_text(part);

    for (size_t i = 0; i < batch->count; i++) {
        const char *name = tw_name(tw, batch->entities[i]);

        if (tw_same(batch->entities[i], handle) || (name && strcasestr(name, part)))
            add_matches(tw, page, &batch->entities[i], 1);
    }
}

struct reply api_entities(tw_context *tw, const struct request *request)
{
    const char *terms = request_text(request, "query");
    const char *name = request_text(request, "name");
    struct page page = {.limit = DEFAULT_PAGE};

    if (!request_number(request, "offset", 0, UINT32_MAX, &page.offset))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"offset\" must be a whole number below 2^32");
    if (!request_number(request, "limit", 0, LARGEST_PAGE, &page.limit))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"limit\" must be from 0 to %d", LARGEST_PAGE);

    tw_query *query = tw_query_new(tw, terms ? terms : "");
    if (!query)
        return reply_error(MHD_HTTP_BAD_REQUEST, "%s", tw_error(tw));
    page.entities = json_array();
    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch)) {
        if (name && *name)
            add_named(tw, &page, batch, name);
        else
            add_matches(tw, &page, batch->entities, batch->count);
    }
    tw_query_free(tw, query);
    return reply_with(json_pack("{sI sI so}", "total", (json_int_t)page.total, "offset",
                                (json_int_t)page.offset, "entities", page.entities));
}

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

static json_t *fields_json(const tw_type *type, const void *value)
{
    json_t *fields = json_array();

    for (uint32_t i = 0; value && i < type->field_count; i++) {
        const tw_field *field = &type->fields[i];

        list_append(&fields,
                    json_pack("{so ss so}", "name", text_json(field->name), "kind",
                              kind_name(field->kind), "text", value_json(type, field, value)));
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

    return json_pack("{so sb sb sb so so}", "name", text_json(type->name), "tag", !type->bytes,
                     "transient", (flags & TW_TRANSIENT) != 0, "enabled",
                     !(flags & TW_ENABLEABLE) || tw_enabled_type(tw, entity, type), "fields",
                     fields_json(type, value), "buffer",
                     is_buffer ? buffer_json(tw, entity, type) : json_null());
}

static struct reply describe(tw_context *tw, tw_entity entity)
{
    json_t *components = components_json(tw, tw_archetype_of(tw, entity), entity, component_json);
    json_t *children = json_array();
    tw_entity child = tw_first_child(tw, entity);

    for (size_t i = 0; i < MOST_CHILDREN && !tw_is_null(child); i++) {
        list_append(&children, handle_json(child));
        child = tw_next_sibling(tw, child);
    }
    return reply_with(json_pack("{so so sb so so so}", "id", handle_json(entity), "name",
                                text_json(tw_name(tw, entity)), "alive", tw_alive(tw, entity),
                                "parent", handle_json(tw_parent(tw, entity)), "children", children,
                                "components", components));
}

/* The status is zero if the request names an entity that exists. */
static struct reply find_entity(tw_context *tw, const struct request *request, tw_entity *entity)
{
    *entity = handle_from_text(request_text(request, "id"));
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
    const struct reply refusal = find_entity(tw, request, &entity);

    return refusal.status ? refusal : describe(tw, entity);
}

static struct reply edit_field(tw_context *tw, tw_entity entity, const tw_type *type,
                               const tw_field *field, const char *text)
{
    void *value = malloc(type->bytes);

    if (!value)
        return reply_with(NULL);
    memcpy(value, tw_get_type(tw, entity, type), type->bytes);

    tw_status status = tw_parse_field(tw, field, value, text);
    if (status == TW_OK)
        status = tw_amend_type(tw, entity, type, value);
    free(value);
    return status == TW_OK ? describe(tw, entity)
                           : reply_error(MHD_HTTP_BAD_REQUEST, "%s", tw_error(tw));
}

struct reply api_edit(tw_context *tw, const struct request *request)
{
    const char *component = request_text(request, "component");
    const char *name = request_text(request, "field");
    const char *text = request_text(request, "text");
    tw_entity entity;
    const struct reply refusal = find_entity(tw, request, &entity);

    if (refusal.status)
        return refusal;
    if (!component || !name || !text)
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "\"component\", \"field\" and \"text\" must be strings");

    const tw_id id = tw_find_id(tw, component);
    const tw_type *type = tw_type_by_id(tw, id);
    if (!type || !tw_has_type(tw, entity, type))
        return reply_error(MHD_HTTP_NOT_FOUND, "the entity has no \"%s\"", component);

    const tw_field *field = tw_find_field(type, name);
    if (!field)
        return reply_error(MHD_HTTP_NOT_FOUND, "\"%s\" has no field \"%s\"", component, name);
    if (tw_component_flags_of(tw, id) & TW_BUFFER)
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"%s\" cannot be edited, as it is a buffer",
                           component);
    return edit_field(tw, entity, type, field, text);
}
