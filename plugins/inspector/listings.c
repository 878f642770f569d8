/* The listings that only need turning into JSON: history, archetypes and subscriptions. */
#include "api.h"

enum { MOST_CHANGES = 200, MOST_ROWS = 2000 };

/* Keeps a listing short enough to make between two ticks. */
static bool is_full(json_t *const *list)
{
    return json_array_size(*list) >= MOST_ROWS;
}

struct history {
    size_t to_skip;
    json_t *changes;
};

static const char *change_name(tw_change_kind kind)
{
    static const char *const names[] = {"unknown", "spawn", "add", "remove", "destroy"};

    return names[(size_t)kind < sizeof names / sizeof *names ? kind : 0];
}

static void add_change(tw_context *tw, const tw_change *change, void *data)
{
    struct history *history = data;

    (void)tw;
    if (history->to_skip) {
        history->to_skip--;
        return;
    }

    json_t *chain = json_array();
    for (size_t i = 0; i < change->chain_length; i++)
        list_append(&chain, origin_json(&change->chain[i]));
    list_append(&history->changes,
                json_pack("{ss so sI sI so}", "kind", change_name(change->kind), "component",
                          text_json(change->component), "tick", (json_int_t)change->tick, "step",
                          (json_int_t)change->step, "chain", chain));
}

struct reply api_history(tw_context *tw, const struct request *request)
{
    const tw_entity entity = request_handle(tw, request, "id");

    if (tw_is_null(entity))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"id\" must be a handle, such as \"7:1\"");

    const size_t total = tw_each_change(tw, entity, NULL, NULL);
    struct history history = {total > MOST_CHANGES ? total - MOST_CHANGES : 0, json_array()};
    tw_each_change(tw, entity, add_change, &history);
    return reply_listing("changes", history.changes, total);
}

struct memory {
    size_t used;
    size_t reserved;
    size_t tombstones;
    json_t *archetypes;
};

static const char *occupants(const tw_archetype_info *info)
{
    if (info->is_global)
        return "global";
    return info->is_tombstone ? "tombstones" : "entities";
}

static void add_archetype(tw_context *tw, const tw_archetype_info *info, void *data)
{
    struct memory *memory = data;

    memory->used += info->used_bytes;
    memory->reserved += info->reserved_bytes;
    memory->tombstones += info->is_tombstone ? info->count : 0;
    if (!is_full(&memory->archetypes))
        list_append(&memory->archetypes,
                    json_pack("{ss so sI sI sI sI}", "holds", occupants(info), "components",
                              archetype_json(tw, info->archetype), "count", (json_int_t)info->count,
                              "capacity", (json_int_t)info->capacity, "used_bytes",
                              (json_int_t)info->used_bytes, "reserved_bytes",
                              (json_int_t)info->reserved_bytes));
}

struct reply api_archetypes(tw_context *tw, const struct request *request)
{
    struct memory memory = {.archetypes = json_array()};
    const size_t total = tw_each_archetype(tw, add_archetype, &memory);

    (void)request;
    return reply_with(json_pack("{sI sI sI sI sI so}", "total", (json_int_t)total, "entities",
                                (json_int_t)tw_entity_count(tw), "tombstones",
                                (json_int_t)memory.tombstones, "used_bytes",
                                (json_int_t)memory.used, "reserved_bytes",
                                (json_int_t)memory.reserved, "archetypes", memory.archetypes));
}

static void add_subscription(tw_context *tw, const tw_subscription_info *info, void *data)
{
    (void)tw;
    if (!is_full(data))
        list_append(data, json_pack("{sI so so so so si}", "id", (json_int_t)info->subscription.id,
                                    "kind", text_json(info->kind), "plugin",
                                    text_json(info->plugin), "name", text_json(info->name), "topic",
                                    text_json(info->topic), "priority", (int)info->priority));
}

struct reply api_subscriptions(tw_context *tw, const struct request *request)
{
    json_t *subscriptions = json_array();
    const size_t total = tw_each_subscription(tw, add_subscription, (void *)&subscriptions);

    (void)request;
    return reply_listing("subscriptions", subscriptions, total);
}
