#include "replay/recorded_settings.h"

#include "base/parse.h"
#include "base/quoted.h"
#include "base/text.h"
#include "plugin/config.h"
#include "plugin/plugins.h"
#include "run/open.h"

#include <inttypes.h>
#include <strings.h>

/* Takes over both texts. */
static void write_pair(struct writer *writer, char *key, char *value)
{
    if (!key || !value)
        error_no_memory(writer->error);
    write_text(writer, key);
    write_text(writer, value);
    memory_free(key);
    memory_free(value);
}

/* A replay needs no seal, so the strictness that came with one does not count. */
static void write_options(struct writer *writer, const tw_world *world)
{
    const tw_world_desc *options = &world->options;
    const bool is_strict = (options->flags & TW_STRICT) && !world->seal.has_made_strict;

    write_pair(writer, text_copy("world.seed"), text_format("%" PRIu64, options->seed));
    write_pair(writer, text_copy("world.fixed_rate"), text_format("%.17g", options->fixed_rate));
    write_pair(writer, text_copy("world.strict"), text_copy(is_strict ? "yes" : "no"));
}

static void write_plugins(struct writer *writer, const tw_world *world)
{
    for (size_t i = 0; i < plugins_count(world); i++) {
        const struct plugin *plugin = plugins_at(world, i);

        if (!plugin_is_local(world, plugin))
            write_pair(writer, text_format("plugin.%s.enabled", plugin->name), text_copy("yes"));
    }
    for (size_t i = 0; i < plugins_settings(world)->given.count; i++) {
        const struct setting *setting = &plugins_settings(world)->given.items[i];
        const struct plugin *plugin = plugins_find(world, setting->plugin);

        if (!plugin || !(plugin_is_local(world, plugin) || config_is_local(plugin, setting->key)))
            write_pair(writer, text_format("plugin.%s.%s", setting->plugin, setting->key),
                       text_copy(setting->value));
    }
}

/* Release 1.1 added these to bundled plugins. They only move what is shown, and a recording
 * from 1.0 would seem to have another schedule. */
static bool is_added_for_show(const char *system)
{
    static const char *const added[] = {"draw.animate", "draw.animate_local", "lifetime.age_local",
                                        "motion.move_local"};

    for (size_t i = 0; i < COUNT_OF(added); i++) {
        if (strcmp(system, added[i]) == 0)
            return true;
    }
    return false;
}

static void write_schedule(struct writer *writer, tw_context *tw)
{
    char *order = text_copy("");

    for (size_t i = 0; order && tw_system_at(tw, i); i++) {
        const tw_system_info *system = tw_system_at(tw, i);

        if (system->phase == TW_INPUT || system->phase == TW_RENDER)
            continue;
        if (system->every != 1)
            write_pair(writer, text_format("system.%s.every", system->name),
                       text_format("%" PRIu32, system->every));
        if (system->flags & TW_DISABLED)
            write_pair(writer, text_format("system.%s.enabled", system->name), text_copy("no"));
        if (system->flags & TW_SUBMIT_AFTER)
            write_pair(writer, text_format("system.%s.submit_after", system->name),
                       text_copy("yes"));
        for (size_t k = 0; k < system->group_count; k++) {
            const tw_system_group_info *group = system->groups[k];

            write_pair(writer, text_format("system.%s.@%s", system->name, group->name),
                       text_copy(group->required ? group->required : "yes"));
        }

        if (is_added_for_show(system->name))
            continue;

        char *longer = text_format("%s%s%s", order, *order ? "," : "", system->name);
        memory_free(order);
        order = longer;
    }
    write_pair(writer, text_copy("systems.order"), order);
}

static void write_keys(struct writer *writer, tw_world *world)
{
    write_options(writer, world);
    write_plugins(writer, world);
    write_schedule(writer, tw_world_context(world));
    write_text(writer, NULL);
}

static bool starts_with(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0;
}

/* Told from the file, since a headless run does not load its renderer. */
static bool is_for_the_renderer(const struct world_file *file, const char *override)
{
    static const char start[] = "plugin.";
    const char *renderer = file->renderer.text;

    return renderer && starts_with(override, start) &&
           starts_with(override + strlen(start), renderer) &&
           override[strlen(start) + strlen(renderer)] == '.';
}

void recorded_settings_write(struct writer *writer, tw_world *world)
{
    const struct opening *opening = opening_of(world);

    for (const char *const *at = opening ? opening->request.overrides : NULL; at && *at; at++) {
        if (override_is_harmless(*at) && !is_for_the_renderer(&opening->file, *at))
            write_text(writer, *at);
    }
    write_text(writer, NULL);
    write_keys(writer, world);
}

static const char *value_of(struct reader keys, const char *wanted)
{
    for (const char *key = read_optional_text(&keys); key; key = read_optional_text(&keys)) {
        const char *value = read_text(&keys);

        if (text_equal_ignoring_case(key, wanted))
            return value;
    }
    return NULL;
}

static size_t report_keys(struct logger *logger, const char *path, struct reader recorded,
                          struct reader present)
{
    struct reader in = recorded;
    size_t count = 0;

    for (const char *key = read_optional_text(&in); key; key = read_optional_text(&in)) {
        const char *then = read_text(&in);
        const char *now = value_of(present, key);

        if (now && strcmp(now, then) == 0)
            continue;
        log_line(logger, TW_WARNING, NULL, "%s: recorded with %s=%s, but here it is %s", path, key,
                 then, now ? now : "not set");
        count++;
    }
    in = present;
    for (const char *key = read_optional_text(&in); key; key = read_optional_text(&in)) {
        const char *now = read_text(&in);

        if (value_of(recorded, key))
            continue;
        log_line(logger, TW_WARNING, NULL, "%s: recorded without %s=%s", path, key, now);
        count++;
    }
    return count;
}

size_t recorded_settings_report(tw_world *world, const char *path, const char *bytes, size_t size)
{
    byte_array present = {0};
    struct error error = {0};
    size_t count = 0;

    write_keys(&(struct writer){&present, &error}, world);
    if (error.status)
        log_line(&world->logger, TW_WARNING, NULL, "%s: cannot compare the settings: %s", path,
                 error.message);
    else
        count = report_keys(&world->logger, path, (struct reader){bytes, bytes + size, &error},
                            (struct reader){present.items, present.items + present.count, &error});
    array_free(&present);
    return count;
}

static bool is_number_or_switch(const char *value)
{
    struct error error;

    return parse_boolean(value, &(bool){false}, &error) == TW_OK ||
           (strpbrk(value, "0123456789") && !value[strspn(value, "0123456789+-.eE")]);
}

/* The reader of overrides trims all kinds of space, so any might hide a key of the host's. */
static bool is_plain(const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (name[i] == '/' || quoted_space_length(name + i))
            return false;
    }
    return true;
}

bool override_is_harmless(const char *override)
{
    static const char *const starts[] = {
        "world.seed=", "world.fixed_rate=", "world.strict=", "world.max_submission_iterations=",
        "systems.",    "system.",           "group.",
    };
    const char *equals = strchr(override, '=');

    for (size_t i = 0; equals && i < COUNT_OF(starts); i++) {
        if (starts_with(override, starts[i]))
            return true;
    }
    if (!equals || !starts_with(override, "plugin.") || !is_number_or_switch(equals + 1))
        return false;

    const char *key = (const char *)memrchr(override, '.', (size_t)(equals - override)) + 1;
    return is_plain(override, (size_t)(equals - override)) && !starts_with(key, "path=") &&
           !starts_with(key, "enabled=") && !starts_with(override, "plugin.inspector.");
}

bool overrides_share_key(const char *a, const char *b)
{
    return strncasecmp(a, b, strcspn(a, "=") + 1) == 0;
}
