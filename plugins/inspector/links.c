#include "links.h"

#include <string.h>

enum { MOST_LINKED = 100 };

/* The entities at the other end of one field's links: how many, and the first of them. */
struct ends {
    size_t count;
    tw_entity first[MOST_LINKED];
};

typedef void ends_fn(tw_context *tw, tw_entity entity, tw_id id, const tw_field *field,
                     struct ends *ends);

static void add_end(struct ends *ends, tw_entity end)
{
    if (ends->count < MOST_LINKED)
        ends->first[ends->count] = end;
    ends->count += !tw_is_null(end);
}

static void find_targets(tw_context *tw, tw_entity entity, tw_id id, const tw_field *field,
                         struct ends *ends)
{
    const tw_type *type = tw_type_by_id(tw, id);
    size_t count = 1;
    const char *values = tw_component_flags_of(tw, id) & TW_BUFFER
                             ? tw_buffer_type(tw, entity, type, &count)
                             : tw_get_type(tw, entity, type);

    for (size_t i = 0; values && i < count; i++) {
        tw_entity target;

        memcpy(&target, values + i * type->bytes + field->offset, sizeof target);
        add_end(ends, target);
    }
}

static void find_holders(tw_context *tw, tw_entity entity, tw_id id, const tw_field *field,
                         struct ends *ends)
{
    const tw_entity *holders =
        tw_linked_type(tw, tw_type_by_id(tw, id), field->offset, entity, &ends->count);

    for (size_t i = 0; i < ends->count && i < MOST_LINKED; i++)
        ends->first[i] = holders[i];
}

static json_t *link_json(const tw_type *type, const tw_field *field, const struct ends *ends)
{
    json_t *entities = json_array();

    for (size_t i = 0; i < ends->count && i < MOST_LINKED; i++)
        list_append(&entities, handle_json(ends->first[i]));
    return json_pack("{so so sI so}", "component", text_json(type->name), "field",
                     text_json(field->name), "count", (json_int_t)ends->count, "entities",
                     entities);
}

static json_t *list_links(tw_context *tw, tw_entity entity, ends_fn *find)
{
    json_t *links = json_array();

    for (tw_id id = 1; id < tw_id_limit(tw); id++) {
        const tw_type *type = tw_type_by_id(tw, id);
        const bool is_watched = tw_component_flags_of(tw, id) & TW_WATCHED;

        for (uint32_t i = 0; is_watched && i < type->field_count; i++) {
            struct ends ends = {0};

            if (tw_is_link(tw, type, type->fields[i].offset, NULL))
                find(tw, entity, id, &type->fields[i], &ends);
            if (ends.count)
                list_append(&links, link_json(type, &type->fields[i], &ends));
        }
    }
    return links;
}

json_t *links_from(tw_context *tw, tw_entity entity)
{
    return list_links(tw, entity, find_targets);
}

json_t *links_to(tw_context *tw, tw_entity entity)
{
    return list_links(tw, entity, find_holders);
}
