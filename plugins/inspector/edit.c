/* Changing one field. */
#include "api.h"
#include "entity.h"
#include "json_text.h"

#include <stdlib.h>
#include <string.h>

static const char *what_it_takes(uint32_t kind)
{
    switch (kind) {
    case TW_INT8:
    case TW_INT16:
    case TW_INT32:
    case TW_INT64:
        return "a whole number in its range, such as -12";
    case TW_FLOAT:
    case TW_DOUBLE:
        return "a number in its range, with a point as in 1.5";
    case TW_BOOL:
        return "true or false";
    case TW_ENTITY:
        return "a handle such as \"7:1\", or null";
    case TW_CHARS:
        return "text in quotes";
    default:
        return "a whole number in its range, such as 12";
    }
}

static bool is_json(const char *text)
{
    json_error_t error;
    json_t *json = json_text_read(text, strlen(text), JSON_DECODE_ANY, &error);
    const bool is_valid = json != NULL;

    json_decref(json);
    return is_valid;
}

/* The host explains a wrong value well. For what is no value at all it talks of tokens, which means
 * nothing to somebody who typed into a box. */
static struct reply refuse_text(tw_context *tw, const tw_field *field, const char *text)
{
    const size_t count = field->bytes / tw_kind_size((tw_kind)field->kind);

    if (is_json(text))
        return reply_error(MHD_HTTP_BAD_REQUEST, "%s", tw_error(tw));
    if (count > 1 && field->kind != TW_CHARS)
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "%s takes %zu values in [ ] with commas between, each %s; not \"%s\"",
                           field->name, count, what_it_takes(field->kind), text);
    return reply_error(MHD_HTTP_BAD_REQUEST, "%s takes %s; not \"%s\"", field->name,
                       what_it_takes(field->kind), text);
}

/* Only a type knows the names of values, so the text becomes an object with one member. */
static tw_status parse(tw_context *tw, const tw_type *type, const tw_field *field, void *value,
                       const char *text)
{
    json_error_t error;
    json_t *given = tw_find_enum(type, field->name) && strchr(text, '"')
                        ? json_text_read(text, strlen(text), JSON_DECODE_ANY, &error)
                        : NULL;

    if (!given)
        return tw_parse_field(tw, field, value, text);

    json_t *object = json_pack("{so}", field->name, given);
    size_t size = 0;
    char *bytes = object ? json_text_write(object, &size) : NULL;
    char *json = bytes ? strndup(bytes, size) : NULL;
    const tw_status status = json ? tw_parse_value(tw, type, value, json) : TW_NO_MEMORY;

    free(json);
    free(bytes);
    json_decref(object);
    return status;
}

static struct reply edit_field(tw_context *tw, tw_entity entity, const tw_type *type,
                               const tw_field *field, const char *text)
{
    void *value = malloc(type->bytes);

    if (!value)
        return reply_with(NULL);
    memcpy(value, tw_get_type(tw, entity, type), type->bytes);

    const tw_status parsed = parse(tw, type, field, value, text);
    const tw_status status = parsed == TW_OK ? tw_amend_type(tw, entity, type, value) : parsed;

    free(value);
    if (parsed == TW_NO_MEMORY)
        return reply_with(NULL);
    if (parsed == TW_BAD_INPUT)
        return refuse_text(tw, field, text);
    return status == TW_OK ? entity_describe(tw, entity)
                           : reply_error(MHD_HTTP_BAD_REQUEST, "%s", tw_error(tw));
}

struct reply api_edit(tw_context *tw, const struct request *request)
{
    const char *component = request_text(request, "component");
    const char *name = request_text(request, "field");
    const char *text = request_text(request, "text");
    tw_entity entity;
    const struct reply refusal = entity_find(tw, request, &entity);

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
