/* Named actions, and the keys that they are bound to. */
#include "base/text.h"
#include "render/controls.h"
#include "render/key_names.h"

#include <tickwell/plugin.h>

static const char SETTING_PREFIX[] = "action.";

struct action {
    const struct author *plugin;
    char *setting; /* the prefix, then the name */
    ARRAY(tw_key_event) keys;
};

struct actions {
    ARRAY(struct action) list;
};

static const char *name_of(const struct action *action)
{
    return action->setting + strlen(SETTING_PREFIX);
}

static void free_action(struct action *action)
{
    memory_free(action->setting);
    array_free(&action->keys);
}

static void free_actions(void *data)
{
    struct actions *actions = data;

    for (size_t i = 0; i < actions->list.count; i++)
        free_action(&actions->list.items[i]);
    array_free(&actions->list);
    memory_free(actions);
}

static void drop_actions(void *data, owner_id owner)
{
    struct actions *actions = data;

    for (size_t i = actions->list.count; i-- > 0;) {
        if (actions->list.items[i].plugin->owner == owner) {
            free_action(&actions->list.items[i]);
            array_remove(&actions->list, i);
        }
    }
}

static const struct attachment_kind actions_kind = {
    .size = sizeof(struct actions), .free = free_actions, .drop_owner = drop_actions};

/* The caller's action of that name, or null. `suggestion` gets to know the others. */
static const struct action *find_action(tw_context *tw, const char *name,
                                        struct suggestion *suggestion)
{
    const struct actions *actions = world_attachment(tw->world, &actions_kind);

    for (size_t i = 0; actions && i < actions->list.count; i++) {
        const struct action *action = &actions->list.items[i];

        if (action->plugin->owner != tw->author->owner)
            continue;
        if (text_equal_ignoring_case(name_of(action), name))
            return action;
        if (suggestion)
            suggestion_consider(suggestion, name_of(action));
    }
    return NULL;
}

static tw_status read_keys(tw_context *tw, struct action *action, const char *fallback)
{
    struct calls *calls = context_calls(tw);
    struct error error;

    for (const char *const *key = tw_config_list(tw, action->setting, fallback, NULL); *key;
         key++) {
        if (key_is_known(*key, &error)) {
            if (!array_push(&action->keys, key_name(*key)))
                return calls_no_memory(calls, "tw_bind");
        } else if (tw_config_has(tw, action->setting)) {
            return tw_config_reject(tw, action->setting, "%s", error.message);
        } else {
            return calls_misuse(calls, "tw_bind", "action \"%s\": %s", name_of(action),
                                error.message);
        }
    }
    return calls->failure.status;
}

tw_status tw_bind(tw_context *tw, const char *action, const char *keys)
{
    struct calls *calls = context_calls(tw);

    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!action || !*action)
        return calls_misuse(calls, __func__, "the action has no name");
    if (find_action(tw, action, NULL))
        return calls_misuse(calls, __func__, "action \"%s\" is bound already", action);

    struct actions *actions = world_need(tw->world, &actions_kind);
    char *setting = text_format("%s%s", SETTING_PREFIX, action);
    if (!actions || !setting ||
        !array_push(&actions->list, (struct action){.plugin = tw->author, .setting = setting})) {
        memory_free(setting);
        return calls_no_memory(calls, __func__);
    }
    tw_config_local(tw, setting);
    return read_keys(tw, &array_last(&actions->list), keys);
}

static void report_unbound(tw_context *tw, const char *name)
{
    struct suggestion suggestion = {.word = name};
    struct error error;

    find_action(tw, name, &suggestion);
    error_set(&error, TW_MISUSE, "this plugin has not called tw_bind for \"%.100s\"", name);
    error_suggest(&error, &suggestion);
    calls_misuse(context_calls(tw), "tw_action", "%s", error.message);
}

tw_action_state tw_action(tw_context *tw, const char *action)
{
    tw_action_state state = {0};

    if (!controls_allow_reading(tw, __func__))
        return state;

    const struct action *found = action ? find_action(tw, action, NULL) : NULL;
    if (!found)
        report_unbound(tw, action ? action : "");
    for (size_t i = 0; found && i < found->keys.count; i++)
        controls_add_to_action(tw, &found->keys.items[i], &state);
    return state;
}
