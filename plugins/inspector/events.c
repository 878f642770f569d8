/* The newest events, and how many there have been of each kind. */
#include "api.h"

static void add_event(tw_context *tw, const tw_event_info *info, void *data)
{
    (void)tw;
    list_append(data,
                json_pack("{sI sI sI so so sI so sb so}", "number", (json_int_t)info->number,
                          "tick", (json_int_t)info->tick, "step", (json_int_t)info->step, "event",
                          text_json(info->event), "payload", text_json(info->payload),
                          "payload_bytes", (json_int_t)info->payload_bytes, "target",
                          handle_json(info->target), "posted", info->posted != 0, "origin",
                          origin_json(&info->origin)));
}

static void add_kind(tw_context *tw, const tw_event_kind_info *info, void *data)
{
    (void)tw;
    list_append(data, json_pack("{so sI sI}", "event", text_json(info->event), "count",
                                (json_int_t)info->count, "since", (json_int_t)info->since));
}

struct reply api_events(tw_context *tw, const struct request *request)
{
    const char *name = request_text(request, "event");
    json_t *events = json_array();
    json_t *kinds = json_array();
    const size_t total =
        tw_each_event_named(tw, name && *name ? name : NULL, add_event, (void *)&events);

    tw_each_event_kind(tw, add_kind, (void *)&kinds);
    return reply_with(
        json_pack("{sI so so}", "total", (json_int_t)total, "events", events, "kinds", kinds));
}
