/* The routes. */
#include "api.h"

#include <string.h>

static const struct route {
    const char *name;
    bool is_post;
    api_fn *answer;
} routes[] = {
    {"status", false, api_status},     {"checksum", false, api_checksum},
    {"entities", false, api_entities}, {"entity", false, api_entity},
    {"history", false, api_history},   {"archetypes", false, api_archetypes},
    {"systems", false, api_systems},   {"subscriptions", false, api_subscriptions},
    {"events", false, api_events},     {"measures", false, api_measures},
    {"edit", true, api_edit},          {"switch", true, api_switch},
    {"pause", true, api_pause},        {"step", true, api_step},
    {"back", true, api_step_back},     {0},
};

struct reply api_answer(tw_context *tw, const struct request *request)
{
    for (const struct route *route = routes; route->name; route++) {
        if (strcmp(route->name, request->name) != 0)
            continue;
        if (route->is_post != request->is_post)
            return reply_error(MHD_HTTP_METHOD_NOT_ALLOWED, "api/%s needs %s", route->name,
                               route->is_post ? "POST" : "GET");
        return route->answer(tw, request);
    }
    return reply_error(MHD_HTTP_NOT_FOUND, "there is no api/%s", request->name);
}
