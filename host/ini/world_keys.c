#include "ini/world_keys.h"

#include "base/parse.h"
#include "base/quoted.h"
#include "base/text.h"
#include "io/path.h"
#include "reflect/layout.h"

#include <inttypes.h>

enum { MOST_THREADS = 256, MOST_ROUNDS = 1000000 };
static const double least_rate = 0.001;
static const double most_rate = 1e6;

/* One entry being read. A reader that fails leaves the reason in `error`. */
struct reading {
    struct world_file *file;
    const struct ini_entry *entry;
    const struct key *key;
    const char *system; /* in a [system.NAME] section; "@NAME" in a [group.NAME] */
    struct error error;
};

struct key {
    const char *name;
    tw_status (*read)(struct reading *reading);
    size_t offset;       /* in [world]: of the field of struct world_file that it fills */
    uint32_t most;       /* of a count */
    enum rule_kind rule; /* in a section on systems: what it adds */
};

#define INTO(field) .offset = offsetof(struct world_file, field)

static void *field_of(const struct reading *reading)
{
    return (char *)reading->file + reading->key->offset;
}

static tw_status read_boolean(struct reading *reading, bool *value)
{
    return parse_boolean(reading->entry->value, value, &reading->error);
}

static tw_status read_count(struct reading *reading, uint32_t *count)
{
    const uint32_t most = reading->key->most;
    int64_t value = 0;

    if (parse_integer(reading->entry->value, &value, &reading->error) != TW_OK)
        return reading->error.status;
    if (value < 1 || value > most)
        return error_set(&reading->error, TW_BAD_INPUT, "%s is not from 1 to %" PRIu32,
                         reading->entry->value, most);
    *count = (uint32_t)value;
    return TW_OK;
}

static tw_status read_rate(struct reading *reading)
{
    double value = 0;

    if (parse_number(reading->entry->value, &value, &reading->error) != TW_OK)
        return reading->error.status;
    if (value < least_rate || value > most_rate)
        return error_set(&reading->error, TW_BAD_INPUT, "%s is not from 0.001 to 1000000 a second",
                         reading->entry->value);
    *(double *)field_of(reading) = value;
    return TW_OK;
}

static tw_status read_name(struct reading *reading)
{
    struct placed_text *name = field_of(reading);
    const struct ini_entry *entry = reading->entry;

    *name = (struct placed_text){*entry->value ? entry->value : NULL, entry->origin};
    return TW_OK;
}

static const char *folder_of(const struct world_file *file, const struct ini_entry *entry)
{
    return entry->line ? file->folder : ".";
}

static struct placed_text place_path(struct world_file *file, const struct ini_entry *entry,
                                     const char *path)
{
    char *joined = path_join(folder_of(file, entry), path);
    const char *kept = ini_keep(&file->ini, joined, &file->problems);

    memory_free(joined);
    return (struct placed_text){kept, entry->origin};
}

/* Commas and line ends separate items; so do spaces, if the items are `words`. */
static void split_items(struct reading *reading, bool words, path_list *items)
{
    struct world_file *file = reading->file;
    const struct ini_entry *entry = reading->entry;
    char *text = text_copy(entry->written);
    char *lines = text;

    problems_allocated(&file->problems, text != NULL);
    for (char *at = text; words && at && *at; at++) {
        const size_t space = *at == '\n' ? 0 : quoted_space_length(at);

        for (size_t i = 0; i < space && at[i] != '\n'; i++)
            at[i] = ',';
    }
    for (size_t line = entry->line; lines; line++) {
        char *rest = strsep(&lines, "\n");

        for (char *item = quoted_next_item(&rest); item; item = quoted_next_item(&rest)) {
            const struct placed_text placed = {
                ini_keep(&file->ini, item, &file->problems),
                entry->line ? ini_origin(&file->ini, line, &file->problems) : entry->origin};

            problems_allocated(&file->problems, placed.text && array_push(items, placed));
        }
    }
    memory_free(text);
}

static tw_status read_paths(struct reading *reading)
{
    path_list *paths = field_of(reading);

    split_items(reading, false, paths);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i].text = place_path(reading->file, reading->entry, paths->items[i].text).text;
    return TW_OK;
}

static tw_status read_seed(struct reading *reading)
{
    return parse_unsigned(reading->entry->value, &reading->file->options.seed, &reading->error);
}

static tw_status read_limit(struct reading *reading)
{
    return read_count(reading, field_of(reading));
}

static tw_status read_strict(struct reading *reading)
{
    uint32_t *flags = &reading->file->options.flags;
    bool strict = false;
    const tw_status status = read_boolean(reading, &strict);

    *flags = strict ? *flags | TW_STRICT : *flags & ~(uint32_t)TW_STRICT;
    return status;
}

/* "false" does not overrule a program that has asked for reloads, as --watch does. */
static tw_status read_reload(struct reading *reading)
{
    bool reload = false;
    const tw_status status = read_boolean(reading, &reload);

    reading->file->options.flags |= reload ? TW_RELOADABLE : 0;
    return status;
}

static tw_status read_detect_races(struct reading *reading)
{
    return read_boolean(reading, &reading->file->detect_races);
}

static tw_status read_unknown_components(struct reading *reading)
{
    const char *value = reading->entry->value;

    reading->file->skip_unknown = text_equal_ignoring_case(value, "skip");
    if (reading->file->skip_unknown || text_equal_ignoring_case(value, "error"))
        return TW_OK;
    return error_set(&reading->error, TW_BAD_INPUT, "\"%s\" is neither \"error\" nor \"skip\"",
                     value);
}

static const struct key world_keys[] = {
    {"fixed_rate", read_rate, INTO(options.fixed_rate)},
    {"frame_rate", read_rate, INTO(frame_rate)},
    {"seed", .read = read_seed},
    {"scenes", read_paths, INTO(scenes)},
    {"plugin_path", read_paths, INTO(plugin_path)},
    {"renderer", read_name, INTO(renderer)},
    {"bus", read_name, INTO(bus)},
    {"threads", read_limit, INTO(options.threads), .most = MOST_THREADS},
    {"max_catch_up", read_limit, INTO(options.max_catch_up), .most = MOST_ROUNDS},
    {"max_submission_iterations", read_limit, INTO(options.max_submission_iterations),
     .most = MOST_ROUNDS},
    {"strict", .read = read_strict},
    {"reload", .read = read_reload},
    {"detect_races", .read = read_detect_races},
    {"unknown_components", .read = read_unknown_components},
    {0},
};

/* A group counts as a plugin's only if it is named like a system, as "@fish.hunters" is. */
static bool is_disabled(const struct world_file *file, const char *system)
{
    if (system && name_is_group(system))
        system = strchr(system, '.') ? system + 1 : NULL;

    const struct plugin_section *plugin =
        system ? world_file_plugin(file, system, strcspn(system, ".")) : NULL;

    return plugin && !plugin->enabled;
}

static void add_rule(struct world_file *file, const struct rule *rule)
{
    if (!is_disabled(file, rule->system) &&
        (rule->kind == RULE_REQUIRED || !is_disabled(file, rule->other)))
        problems_allocated(&file->problems, array_push(&file->rules, *rule));
}

/* A rule for each system that the value names. */
static tw_status read_systems(struct reading *reading)
{
    path_list names = {0};

    split_items(reading, true, &names);
    for (size_t i = 0; i < names.count; i++) {
        const struct placed_text *name = &names.items[i];

        add_rule(reading->file,
                 &(struct rule){.kind = reading->key->rule,
                                .system = reading->system ? reading->system : name->text,
                                .other = reading->system ? name->text : NULL,
                                .origin = name->origin});
    }
    array_free(&names);
    return TW_OK;
}

static void add_value(struct reading *reading, uint32_t value)
{
    add_rule(reading->file, &(struct rule){.kind = reading->key->rule,
                                           .value = value,
                                           .system = reading->system,
                                           .origin = reading->entry->origin});
}

static tw_status read_switch(struct reading *reading)
{
    bool on = false;
    const tw_status status = read_boolean(reading, &on);

    if (status == TW_OK)
        add_value(reading, on);
    return status;
}

static tw_status read_every(struct reading *reading)
{
    uint32_t every = 1;
    const tw_status status = read_count(reading, &every);

    if (status == TW_OK)
        add_value(reading, every);
    return status;
}

static tw_status read_members(struct reading *reading)
{
    add_rule(reading->file, &(struct rule){.kind = RULE_GROUP,
                                           .system = reading->system,
                                           .origin = reading->entry->origin});
    return read_systems(reading);
}

static tw_status read_required(struct reading *reading)
{
    add_rule(reading->file, &(struct rule){.kind = RULE_REQUIRED,
                                           .system = reading->system,
                                           .other = reading->entry->value,
                                           .origin = reading->entry->origin});
    return TW_OK;
}

static const struct key group_keys[] = {
    {"systems", read_members, .rule = RULE_MEMBER}, {"required", .read = read_required},
    {"enabled", read_switch, .rule = RULE_ENABLED}, {"before", read_systems, .rule = RULE_BEFORE},
    {"after", read_systems, .rule = RULE_AFTER},    {0},
};

static const struct key order_keys[] = {{"order", read_systems, .rule = RULE_LISTED}, {0}};

static const struct key system_keys[] = {
    {"enabled", read_switch, .rule = RULE_ENABLED},
    {"every", read_every, .most = UINT32_MAX, .rule = RULE_EVERY},
    {"before", read_systems, .rule = RULE_BEFORE},
    {"after", read_systems, .rule = RULE_AFTER},
    {"submit_after", read_switch, .rule = RULE_SUBMIT_AFTER},
    {0},
};

static void report(struct reading *reading)
{
    error_prefix(&reading->error, "%s: %s: ", reading->entry->origin, reading->entry->key);
    problems_add(&reading->file->problems, &reading->error);
}

static void read_entry(struct reading *reading, const struct key *keys, const char *section)
{
    struct suggestion suggestion = {.word = reading->entry->key};

    for (const struct key *key = keys; key->name; key++) {
        if (text_equal_ignoring_case(key->name, suggestion.word)) {
            reading->key = key;
            if (key->read(reading) != TW_OK)
                report(reading);
            return;
        }
    }
    for (const struct key *key = keys; key->name; key++)
        suggestion_consider(&suggestion, key->name);
    error_set(&reading->error, TW_BAD_INPUT, "%s: unknown key \"%s\" in [%s]",
              reading->entry->origin, suggestion.word, section);
    error_suggest(&reading->error, &suggestion);
    for (const struct key *key = keys; key->name && !suggestion.best; key++)
        error_append(&reading->error, "%s%s", key == keys ? "; it takes " : ", ", key->name);
    problems_add(&reading->file->problems, &reading->error);
}

static void read_entries(struct world_file *file, const struct ini_section *section,
                         const struct key *keys, const char *system)
{
    struct reading reading = {.file = file, .system = system};

    for (size_t i = 0; i < section->entries.count; i++) {
        reading.entry = &section->entries.items[i];
        read_entry(&reading, keys, section->name);
    }
}

void world_keys_read_world(struct world_file *file, const struct ini_section *section)
{
    read_entries(file, section, world_keys, NULL);
}

void world_keys_read_order(struct world_file *file, const struct ini_section *section)
{
    read_entries(file, section, order_keys, NULL);
}

void world_keys_read_system(struct world_file *file, const struct ini_section *section,
                            const char *name)
{
    if (name_is_group(name)) {
        problems_at(&file->problems, section->origin, "a group's section is written [group.%s]",
                    name + 1);
        return;
    }
    add_rule(file, &(struct rule){.kind = RULE_SECTION, .system = name, .origin = section->origin});
    read_entries(file, section, system_keys, name);
}

void world_keys_read_group(struct world_file *file, const struct ini_section *section,
                           const char *name)
{
    char *marked = text_format("@%s", name);
    const char *kept = ini_keep(&file->ini, marked, &file->problems);

    memory_free(marked);
    if (!layout_name_is_one_word(name) || name_is_group(name)) {
        problems_at(&file->problems, section->origin, "group \"%s\": " GROUP_NAME_RULE, name);
    } else if (kept) {
        add_rule(file,
                 &(struct rule){.kind = RULE_SECTION, .system = kept, .origin = section->origin});
        read_entries(file, section, group_keys, kept);
    }
}

static bool is_host_key(const char *key)
{
    return text_equal_ignoring_case(key, "path") || text_equal_ignoring_case(key, "enabled");
}

void world_keys_read_plugin(struct world_file *file, const struct ini_section *section,
                            const char *name)
{
    struct plugin_section plugin = {.name = name, .origin = section->origin, .enabled = true};
    struct reading reading = {.file = file};

    for (size_t i = 0; i < section->entries.count; i++) {
        const struct ini_entry *entry = &section->entries.items[i];

        reading.entry = entry;
        if (text_equal_ignoring_case(entry->key, "path") && *entry->value)
            plugin.path = place_path(file, entry, entry->value);
        if (text_equal_ignoring_case(entry->key, "enabled") &&
            read_boolean(&reading, &plugin.enabled) != TW_OK)
            report(&reading);
    }
    if (file->headless && world_file_is_renderer(file, name))
        plugin.enabled = false;
    problems_allocated(&file->problems, array_push(&file->plugins, plugin));
    for (size_t i = 0; plugin.enabled && i < section->entries.count; i++) {
        const struct ini_entry *entry = &section->entries.items[i];
        const struct setting setting = {name, entry->key, entry->value, entry->origin,
                                        folder_of(file, entry)};

        if (!is_host_key(entry->key))
            problems_allocated(&file->problems, settings_put(&file->settings, &setting));
    }
}
