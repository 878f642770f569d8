/* What the host lists for tools, as JSON. Each visitor's data is the address of a JSON array. */
#include "api.h"

enum { MOST_CHANGES = 200, MOST_ROWS = 2000 };

/* Keeps a listing short enough to make between two ticks. */
static bool is_full(json_t *const *list)
{
    return json_array_size(*list) >= MOST_ROWS;
}

static struct reply listing(const char *name, json_t *list, size_t total)
{
    return reply_with(json_pack("{sI so}", "total", (json_int_t)total, name, list));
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
    const tw_entity entity = handle_from_text(request_text(request, "id"));

    if (tw_is_null(entity))
        return reply_error(MHD_HTTP_BAD_REQUEST, "\"id\" must be a handle, such as \"7:1\"");

    const size_t total = tw_each_change(tw, entity, NULL, NULL);
    struct history history = {total > MOST_CHANGES ? total - MOST_CHANGES : 0, json_array()};
    tw_each_change(tw, entity, add_change, &history);
    return listing("changes", history.changes, total);
}

struct memory {
    size_t used;
    size_t reserved;
    json_t *archetypes;
};

static void add_archetype(tw_context *tw, const tw_archetype_info *info, void *data)
{
    struct memory *memory = data;

    memory->used += info->used_bytes;
    memory->reserved += info->reserved_bytes;
    if (!is_full(&memory->archetypes))
        list_append(&memory->archetypes,
                    json_pack("{so sI sI sI sI}", "components", archetype_json(tw, info->archetype),
                              "count", (json_int_t)info->count, "capacity",
                              (json_int_t)info->capacity, "used_bytes",
                              (json_int_t)info->used_bytes, "reserved_bytes",
                              (json_int_t)info->reserved_bytes));
}

struct reply api_archetypes(tw_context *tw, const struct request *request)
{
    struct memory memory = {.archetypes = json_array()};
    const size_t total = tw_each_archetype(tw, add_archetype, &memory);

    (void)request;
    return reply_with(json_pack("{sI sI sI so}", "total", (json_int_t)total, "used_bytes",
                                (json_int_t)memory.used, "reserved_bytes",
                                (json_int_t)memory.reserved, "archetypes", memory.archetypes));
}

static void add_system(tw_context *tw, const tw_timing *timing, void *data)
{
    json_t **systems = data;
    const tw_system_info *info = tw_system_at(tw, json_array_size(*systems));
    json_t *recent = json_array();

    for (size_t i = 0; i < timing->recent_count; i++)
        list_append(&recent, json_real(timing->recent[i]));
    list_append(systems,
                json_pack("{so ss so sI sb sb sI sf sf so}", "name", text_json(info->name), "phase",
                          tw_phase_name(info->phase), "query", text_json(info->query), "every",
                          (json_int_t)info->every, "parallel", (info->flags & TW_PARALLEL) != 0,
                          "enabled", !(info->flags & TW_DISABLED), "runs", (json_int_t)timing->runs,
                          "total_seconds", timing->total, "longest_seconds", timing->longest,
                          "recent_seconds", recent));
}

struct reply api_systems(tw_context *tw, const struct request *request)
{
    json_t *systems = json_array();
    const size_t total = tw_each_timing(tw, add_system, (void *)&systems);

    (void)request;
    return listing("systems", systems, total);
}

struct reply api_switch(tw_context *tw, const struct request *request)
{
    const char *system = request_text(request, "system");
    const json_t *enabled = json_object_get(request->arguments, "enabled");

    if (!system || !json_is_boolean(enabled))
        return reply_error(MHD_HTTP_BAD_REQUEST,
                           "\"system\" must be a name, and \"enabled\" true or false");
    if (tw_amend_system(tw, system, json_is_true(enabled)) != TW_OK)
        return reply_error(MHD_HTTP_NOT_FOUND, "%s", tw_error(tw));
    return reply_with(json_pack("{sb}", "enabled", tw_system_enabled(tw, system)));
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
    return listing("subscriptions", subscriptions, total);
}

static void add_event(tw_context *tw, const tw_event_info *info, void *data)
{
    (void)tw;
    list_append(data, json_pack("{sI sI sI so so so sb so}", "number", (json_int_t)info->number,
                                "tick", (json_int_t)info->tick, "step", (json_int_t)info->step,
                                "event", text_json(info->event), "payload",
                                text_json(info->payload), "target", handle_json(info->target),
                                "posted", info->posted != 0, "origin", origin_json(&info->origin)));
}

struct reply api_events(tw_context *tw, const struct request *request)
{
    json_t *events = json_array();
    const size_t total = tw_each_event(tw, add_event, (void *)&events);

    (void)request;
    return listing("events", events, total);
}
