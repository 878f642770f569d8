/* Replies as JSON, and the pieces that they are made of. A null json_t anywhere means that
 * memory ran out, and spreads to whatever is built from it. */
#pragma once
#include <jansson.h>
#include <microhttpd.h>
#include <tickwell.h>

struct reply {
    unsigned status;
    json_t *body; /* owned */
};

struct reply reply_with(json_t *body);
/* `list` under `name`, and the "total" of which it may be a part. */
struct reply reply_listing(const char *name, json_t *list, size_t total);
struct reply reply_error(unsigned status, const char *format, ...) TW_PRINTF(2, 3);

/* JSON's null for null. Text that is not UTF-8 has its high bytes replaced by question marks. */
json_t *text_json(const char *text);
json_t *handle_json(tw_entity entity);
json_t *origin_json(const tw_origin *origin);

typedef json_t *component_json_fn(tw_context *tw, tw_entity entity, tw_id id);

/* What `describe` makes of each component and tag of the archetype, which may be null, and of each
 * sparse one of `entity`. */
json_t *components_json(tw_context *tw, const tw_archetype *archetype, tw_entity entity,
                        component_json_fn *describe);
/* The names of its components and tags. */
json_t *archetype_json(tw_context *tw, const tw_archetype *archetype);
json_t *component_names_json(tw_context *tw, tw_entity entity);

/* Takes over `item`. If that fails, frees the array and sets it to null. */
void list_append(json_t **list, json_t *item);
