#include "plugin/config.h"

#include "base/decimal.h"
#include "base/quoted.h"
#include "base/text.h"
#include "io/path.h"
#include "plugin/problems.h"
#include "plugin/state.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* The plugin behind a context while it may read settings; otherwise null, reporting the misuse. */
static struct plugin *reader(tw_context *tw, const char *key, const char *call)
{
    struct plugin *plugin = plugins_owner(tw->world, tw->author->owner);
    const bool is_building =
        plugin == &tw->world->plugins->host && tw->world->stage == STAGE_BUILDING;

    if (!key)
        calls_misuse(context_calls(tw), call, "the key is null");
    else if (plugin->stage != PLUGIN_INITIALISING && !is_building)
        calls_misuse(context_calls(tw), call,
                     "settings are read during init; keep \"%s\" in the plugin's state", key);
    else
        return plugin;
    return NULL;
}

/* Makes a new block last until the plugin's shutdown. Null for null, failing the load. */
static void *keep(tw_context *tw, void *block, const char *call)
{
    struct plugin *plugin = plugins_owner(tw->world, tw->author->owner);

    if (block && array_push(&plugin->answers, block))
        return block;
    memory_free(block);
    calls_no_memory(context_calls(tw), call);
    return NULL;
}

static bool was_asked(const struct plugin *plugin, const char *key)
{
    for (size_t i = 0; i < plugin->asked.count; i++) {
        if (text_equal_ignoring_case(plugin->asked.items[i].key, key))
            return true;
    }
    return false;
}

static const struct setting *given(const tw_context *tw, const char *key)
{
    return settings_find(&tw->world->plugins->settings, tw->author->plugin, key);
}

/* Records the question and finds its setting, if there is one. False if it may not be asked. */
static bool ask(tw_context *tw, struct asked_setting question, const struct setting **setting,
                const char *call)
{
    struct plugin *plugin = reader(tw, question.key, call);

    *setting = plugin ? given(tw, question.key) : NULL;
    if (!plugin || was_asked(plugin, question.key))
        return plugin != NULL;
    question.key = keep(tw, text_copy(question.key), call);
    if (question.fallback)
        question.fallback = keep(tw, text_copy(question.fallback), call);
    if (question.key && !array_push(&plugin->asked, question))
        calls_no_memory(context_calls(tw), call);
    return true;
}

static tw_status report(tw_world *world, const struct setting *setting, struct error *error)
{
    if (setting->origin)
        error_prefix(error, "%s: ", setting->origin);
    return plugins_report_problem(world, error);
}

static void report_bad_value(tw_context *tw, const struct setting *setting, struct error *error)
{
    error_prefix(error, "plugin \"%s\", setting \"%s\": ", tw->author->plugin, setting->key);
    report(tw->world, setting, error);
}

static void refuse(tw_context *tw, const struct setting *setting, struct error *reason)
{
    error_prefix(reason, "\"%.200s\" is refused: ", setting->value);
    report_bad_value(tw, setting, reason);
}

/* An open end is null. */
static void refuse_outside(tw_context *tw, const struct setting *setting, const char *least,
                           const char *most)
{
    struct error reason;

    if (least && most)
        error_set(&reason, TW_BAD_INPUT, "must be from %s to %s", least, most);
    else
        error_set(&reason, TW_BAD_INPUT, "must be at %s %s", least ? "least" : "most",
                  least ? least : most);
    refuse(tw, setting, &reason);
}

static bool check_range(tw_context *tw, bool holds_a_value, const char *key, const char *call)
{
    if (!holds_a_value)
        calls_misuse(context_calls(tw), call, "the range for \"%s\" holds no value", key);
    return holds_a_value;
}

/* Null for a number that no setting can have. */
static const char *number_text(char text[DECIMAL_SIZE], double number)
{
    if (!isfinite(number))
        return NULL;
    decimal_shortest(text, number, false);
    return text;
}

static double read_number_setting(tw_context *tw, const char *key, double fallback, double least,
                                  double most, const char *call)
{
    const struct setting *setting = NULL;
    char texts[2][DECIMAL_SIZE];
    double value = 0;
    struct error error;

    if (!ask(tw, (struct asked_setting){key, "number", number_text(texts[0], fallback)}, &setting,
             call) ||
        !check_range(tw, least <= most && least < INFINITY && most > -INFINITY, key, call) ||
        !setting)
        return fallback;
    if (parse_number(setting->value, &value, &error))
        report_bad_value(tw, setting, &error);
    else if (value < least || value > most)
        refuse_outside(tw, setting, number_text(texts[0], least), number_text(texts[1], most));
    else
        return value;
    return fallback;
}

double tw_config_number(tw_context *tw, const char *key, double fallback)
{
    return read_number_setting(tw, key, fallback, -INFINITY, INFINITY, __func__);
}

double tw_config_number_between(tw_context *tw, const char *key, double fallback, double least,
                                double most)
{
    return read_number_setting(tw, key, fallback, least, most, __func__);
}

static const char *integer_text(char text[DECIMAL_SIZE], int64_t integer)
{
    (void)snprintf(text, DECIMAL_SIZE, "%" PRId64, integer);
    return text;
}

static int64_t read_integer_setting(tw_context *tw, const char *key, int64_t fallback,
                                    int64_t least, int64_t most, const char *call)
{
    const struct setting *setting = NULL;
    char texts[2][DECIMAL_SIZE];
    int64_t value = 0;
    struct error error;

    if (!ask(tw, (struct asked_setting){key, "integer", integer_text(texts[0], fallback)}, &setting,
             call) ||
        !check_range(tw, least <= most, key, call) || !setting)
        return fallback;
    if (parse_integer(setting->value, &value, &error))
        report_bad_value(tw, setting, &error);
    else if (value < least || value > most)
        refuse_outside(tw, setting, least == INT64_MIN ? NULL : integer_text(texts[0], least),
                       most == INT64_MAX ? NULL : integer_text(texts[1], most));
    else
        return value;
    return fallback;
}

int64_t tw_config_integer(tw_context *tw, const char *key, int64_t fallback)
{
    return read_integer_setting(tw, key, fallback, INT64_MIN, INT64_MAX, __func__);
}

int64_t tw_config_integer_between(tw_context *tw, const char *key, int64_t fallback, int64_t least,
                                  int64_t most)
{
    return read_integer_setting(tw, key, fallback, least, most, __func__);
}

bool tw_config_boolean(tw_context *tw, const char *key, bool fallback)
{
    const struct setting *setting = NULL;
    bool value = fallback;
    struct error error;

    ask(tw, (struct asked_setting){key, "boolean", fallback ? "true" : "false"}, &setting,
        __func__);
    if (setting && parse_boolean(setting->value, &value, &error))
        report_bad_value(tw, setting, &error);
    return value;
}

const char *tw_config_text(tw_context *tw, const char *key, const char *fallback)
{
    const struct setting *setting = NULL;

    if (!ask(tw, (struct asked_setting){key, "text", fallback}, &setting, __func__))
        return fallback;

    const char *value = setting ? setting->value : fallback;
    const char *copy = value ? keep(tw, text_copy(value), __func__) : NULL;
    return copy ? copy : fallback;
}

const char *tw_config_path(tw_context *tw, const char *key, const char *fallback)
{
    const struct setting *setting = NULL;

    if (!ask(tw, (struct asked_setting){key, "path", fallback}, &setting, __func__))
        return fallback;

    const char *path = setting ? setting->value : fallback;
    const char *folder = setting ? setting->folder : tw->world->plugins->settings.folder;
    if (!path || !*path)
        return NULL;

    const char *joined = keep(tw, path_join(folder ? folder : ".", path), __func__);
    return joined ? joined : fallback;
}

/* One block: the pointers, a null, then the text. Empty items are left out. */
static const char **split_list(const char *text, size_t *count)
{
    const size_t text_size = strlen(text) + 1;
    size_t slots = 2;

    for (const char *at = text; *at; at++)
        slots += *at == ',';

    const char **items = memory_zeroed(1, slots * sizeof *items + text_size);
    char *rest = items ? memcpy(items + slots, text, text_size) : NULL;
    *count = 0;
    for (const char *item = NULL; rest && (item = quoted_next_item(&rest));)
        items[(*count)++] = item;
    return items;
}

const char *const *tw_config_list(tw_context *tw, const char *key, const char *fallback,
                                  size_t *count)
{
    static const char *const no_items[] = {NULL};
    const struct setting *setting = NULL;
    const char *const *items = NULL;
    size_t item_count = 0;

    if (ask(tw, (struct asked_setting){key, "list", fallback}, &setting, __func__) &&
        (setting || fallback))
        items = keep(tw, split_list(setting ? setting->value : fallback, &item_count), __func__);
    if (count)
        *count = items ? item_count : 0;
    return items ? items : no_items;
}

bool tw_config_has(tw_context *tw, const char *key)
{
    return reader(tw, key, __func__) && given(tw, key);
}

const char *const *tw_config_keys(tw_context *tw, size_t *count)
{
    static const char *const no_keys[] = {NULL};
    const struct settings *settings = &tw->world->plugins->settings;
    const char **keys = NULL;
    size_t found = 0;

    if (reader(tw, "its keys", __func__))
        keys = keep(tw, memory_zeroed(settings->given.count + 1, sizeof *keys), __func__);
    for (size_t i = 0; keys && i < settings->given.count; i++) {
        const struct setting *setting = &settings->given.items[i];

        if (!text_equal_ignoring_case(setting->plugin, tw->author->plugin))
            continue;
        keys[found] = keep(tw, text_copy(setting->key), __func__);
        found += keys[found] != NULL;
    }
    if (count)
        *count = found;
    return keys ? keys : no_keys;
}

const char *tw_suggest(const char *word, const char *const *words, size_t count)
{
    struct suggestion suggestion = {.word = word};

    for (size_t i = 0; word && words && i < count; i++)
        suggestion_consider(&suggestion, words[i]);
    return suggestion.best;
}

static void reject_after_init(tw_context *tw, const char *key, const struct error *reason)
{
    const struct setting *setting = given(tw, key);
    const char *origin = setting ? setting->origin : NULL;

    calls_fail(context_calls(tw), TW_BAD_INPUT,
               "%s%splugin \"%s\", setting \"%s\": \"%.200s\" is refused: %s", origin ? origin : "",
               origin ? ": " : "", tw->author->plugin, key, setting ? setting->value : "",
               reason->message);
}

void tw_config_local(tw_context *tw, const char *key)
{
    struct plugin *plugin = reader(tw, key ? key : "", __func__);
    const char *copy = plugin && key ? keep(tw, text_copy(key), __func__) : NULL;

    if (plugin && !key)
        plugin->is_local = true;
    else if (copy && !array_push(&plugin->local_keys, copy))
        calls_no_memory(context_calls(tw), __func__);
}

bool config_is_local(const struct plugin *plugin, const char *key)
{
    for (size_t i = 0; i < plugin->local_keys.count; i++) {
        if (text_equal_ignoring_case(plugin->local_keys.items[i], key))
            return true;
    }
    return plugin->is_local;
}

tw_status tw_config_reject(tw_context *tw, const char *key, const char *format, ...)
{
    const struct plugin *plugin = plugins_owner(tw->world, tw->author->owner);
    const bool is_late = key && plugin->stage == PLUGIN_LIVE && tw->world->stage != STAGE_BUILDING;
    struct error error;
    va_list arguments;

    if (!is_late && !reader(tw, key, __func__))
        return TW_MISUSE;
    va_start(arguments, format);
    error_set_list(&error, TW_BAD_INPUT, format, arguments);
    va_end(arguments);

    const struct setting *setting = given(tw, key);
    if (setting)
        quoted_note_wide_space(setting->value, &error);
    if (is_late) {
        reject_after_init(tw, key, &error);
    } else if (setting) {
        refuse(tw, setting, &error);
    } else {
        error_prefix(&error, "setting \"%s\" is not given: ", key);
        plugin_blame(plugin, &error);
        plugins_report_problem(tw->world, &error);
    }
    return TW_BAD_INPUT;
}

static void describe_unknown_key(const struct plugin *plugin, const char *key, struct error *error)
{
    struct suggestion suggestion = {.word = key};

    error_set(error, TW_BAD_INPUT, "unknown key \"%.200s\" for plugin \"%s\"", key, plugin->name);
    for (size_t i = 0; i < plugin->asked.count; i++)
        suggestion_consider(&suggestion, plugin->asked.items[i].key);
    if (plugin->origin) {
        /* In a file, the host's own keys share the section. */
        suggestion_consider(&suggestion, "path");
        suggestion_consider(&suggestion, "enabled");
    }
    error_suggest(error, &suggestion);
    if (!suggestion.best && !plugin->asked.count)
        error_append(error, "; it has no settings");
    for (size_t i = 0; !suggestion.best && i < plugin->asked.count; i++)
        error_append(error, "%s%s", i ? ", " : "; its settings are ", plugin->asked.items[i].key);
}

void config_report_unknown_keys(tw_world *world, const struct plugin *plugin)
{
    const struct settings *settings = &world->plugins->settings;
    struct error error;

    for (size_t i = 0; i < settings->given.count; i++) {
        const struct setting *setting = &settings->given.items[i];

        if (!text_equal_ignoring_case(setting->plugin, plugin->name) ||
            was_asked(plugin, setting->key))
            continue;
        describe_unknown_key(plugin, setting->key, &error);
        report(world, setting, &error);
    }
}

void config_report_unknown_plugins(tw_world *world, const struct settings *settings)
{
    const struct plugins *plugins = world->plugins;
    struct error error;

    for (size_t i = 0; i < settings->given.count; i++) {
        const struct setting *setting = &settings->given.items[i];

        if (plugins_find(world, setting->plugin) || plugins_is_missing(world, setting->plugin) ||
            text_equal_ignoring_case(setting->plugin, plugins->host.name))
            continue;
        error_set(&error, TW_BAD_INPUT, "setting \"%s\" is for plugin \"%s\", which is not loaded",
                  setting->key, setting->plugin);
        plugins_suggest(world, setting->plugin, &error);
        report(world, setting, &error);
    }
}

void config_forget(struct plugin *plugin)
{
    for (size_t i = 0; i < plugin->answers.count; i++)
        memory_free(plugin->answers.items[i]);
    array_free(&plugin->answers);
    array_free(&plugin->asked);
    array_free(&plugin->local_keys);
    plugin->is_local = false;
}

tw_status tw_world_set(tw_world *world, const char *plugin, const char *key, const char *value)
{
    struct plugins *plugins = world->plugins;
    const struct setting setting = {.plugin = plugin, .key = key, .value = value};

    if (!plugin || !key || !value)
        return calls_misuse(&world->thread.calls, __func__, "the plugin, key or value is null");
    if (settings_put(world->stage == STAGE_BUILDING ? &plugins->settings : &plugins->next_settings,
                     &setting))
        return TW_OK;
    return context_no_memory(plugins->host.context);
}
