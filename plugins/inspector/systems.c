/* The schedule, with its times and switches. */
#include "api.h"
#include "inspector.h"

static json_t *group_names(const tw_system_info *system)
{
    json_t *names = json_array();

    for (size_t i = 0; i < system->group_count; i++)
        list_append(&names, text_json(system->groups[i]->name));
    return names;
}

static json_t *all_groups(tw_context *tw)
{
    json_t *groups = json_array();

    for (size_t i = 0; tw_system_group_at(tw, i); i++) {
        const tw_system_group_info *group = tw_system_group_at(tw, i);

        list_append(&groups, json_pack("{so so sb}", "name", text_json(group->name), "required",
                                       text_json(group->required), "enabled",
                                       !(group->flags & TW_DISABLED)));
    }
    return groups;
}

static void add_system(tw_context *tw, const tw_timing *timing, void *data)
{
    json_t **systems = data;
    const tw_system_info *info = tw_system_at(tw, json_array_size(*systems));
    json_t *recent = json_array();

    for (size_t i = 0; i < timing->recent_count; i++)
        list_append(&recent, json_real(timing->recent[i]));
    list_append(systems,
                json_pack("{so ss so sI sb sb sI sf sf sf so so}", "name", text_json(info->name),
                          "phase", tw_phase_name(info->phase), "query", text_json(info->query),
                          "every", (json_int_t)info->every, "parallel",
                          (info->flags & TW_PARALLEL) != 0, "enabled", !(info->flags & TW_DISABLED),
                          "runs", (json_int_t)timing->runs, "total_seconds", timing->total,
                          "longest_seconds", timing->longest, "tick_seconds", timing->per_tick,
                          "recent_seconds", recent, "groups", group_names(info)));
}

struct reply api_systems(tw_context *tw, const struct request *request)
{
    json_t *systems = json_array();
    const size_t total = tw_each_timing(tw, add_system, (void *)&systems);

    (void)request;
    return reply_with(json_pack("{sI sf so so}", "total", (json_int_t)total, "tick_seconds",
                                stopwatch_mean(&tw_state(tw, Inspector)->ticks), "systems", systems,
                                "groups", all_groups(tw)));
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
