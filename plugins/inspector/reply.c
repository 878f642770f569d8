#include "reply.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

struct reply reply_with(json_t *body)
{
    return (struct reply){body ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE, body};
}

struct reply reply_listing(const char *name, json_t *list, size_t total)
{
    return reply_with(json_pack("{sI so}", "total", (json_int_t)total, name, list));
}

struct reply reply_error(unsigned status, const char *format, ...)
{
    char message[1024];
    va_list arguments;

    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): va_start is just above */
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    return (struct reply){status, json_pack("{so}", "error", text_json(message))};
}

json_t *text_json(const char *text)
{
    json_t *string = text ? json_string(text) : json_null();
    char *plain = string || !text ? NULL : strdup(text);

    if (!plain)
        return string;
    for (char *at = plain; *at; at++) {
        if ((unsigned char)*at > INT8_MAX)
            *at = '?';
    }
    string = json_string(plain);
    free(plain);
    return string;
}

json_t *handle_json(tw_entity entity)
{
    return tw_is_null(entity) ? json_null()
                              : json_sprintf("%u:%u", entity.index, entity.generation);
}

json_t *origin_json(const tw_origin *origin)
{
    return json_pack("{so so so}", "plugin", text_json(origin->plugin), "author",
                     text_json(origin->author), "site", text_json(origin->site));
}

json_t *components_json(tw_context *tw, const tw_archetype *archetype, tw_entity entity,
                        component_json_fn *describe)
{
    const size_t count = archetype ? tw_archetype_ids(archetype, NULL, 0) : 0;
    tw_id *ids = calloc(count + 1, sizeof *ids);
    json_t *components = ids ? json_array() : NULL;

    if (components && count)
        tw_archetype_ids(archetype, ids, count);
    for (size_t i = 0; components && i < count; i++)
        list_append(&components, describe(tw, entity, ids[i]));
    free(ids);
    for (tw_id id = 1; components && !tw_is_null(entity) && id < tw_id_limit(tw); id++) {
        if ((tw_component_flags_of(tw, id) & TW_SPARSE) &&
            tw_has_type(tw, entity, tw_type_by_id(tw, id)))
            list_append(&components, describe(tw, entity, id));
    }
    return components;
}

static json_t *name_json(tw_context *tw, tw_entity entity, tw_id id)
{
    (void)entity;
    return text_json(tw_type_by_id(tw, id)->name);
}

json_t *archetype_json(tw_context *tw, const tw_archetype *archetype)
{
    return components_json(tw, archetype, tw_null(), name_json);
}

json_t *component_names_json(tw_context *tw, tw_entity entity)
{
    return components_json(tw, tw_archetype_of(tw, entity), entity, name_json);
}

void list_append(json_t **list, json_t *item)
{
    if (json_array_append_new(*list, item)) {
        json_decref(*list);
        *list = NULL;
    }
}
