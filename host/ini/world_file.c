#include "ini/world_file.h"

#include "base/quoted.h"
#include "base/text.h"
#include "ini/world_keys.h"
#include "io/file.h"
#include "io/path.h"

/* What follows `prefix`, which is in lower case; null if `text` does not start with it. */
static const char *after_prefix(const char *text, const char *prefix)
{
    for (; *prefix; prefix++, text++) {
        if (text_lower(*text) != *prefix)
            return NULL;
    }
    return text;
}

/* NAME, for a section such as [plugin.NAME]; otherwise null. */
static const char *name_in(const struct ini_section *section, const char *prefix)
{
    const char *name = after_prefix(section->name, prefix);

    return name && *name ? name : NULL;
}

struct plugin_section *world_file_plugin(const struct world_file *file, const char *name,
                                         size_t length)
{
    for (size_t i = 0; i < file->plugins.count; i++) {
        const char *other = file->plugins.items[i].name;
        size_t same = 0;

        while (same < length && text_lower(other[same]) == text_lower(name[same]))
            same++;
        if (same == length && !other[same])
            return &file->plugins.items[i];
    }
    return NULL;
}

bool world_file_is_renderer(const struct world_file *file, const char *plugin)
{
    return file->renderer.text && text_equal_ignoring_case(file->renderer.text, plugin);
}

/* A plugin's keys may have dots, and so do the names of systems. */
static char *dot_before_key(char *name)
{
    const char *plugin = after_prefix(name, "plugin.");

    return plugin ? strchr(name + (plugin - name), '.') : strrchr(name, '.');
}

static void apply_override(struct world_file *file, const char *override)
{
    char *origin = text_format("--set %s", override);
    char *text = text_copy(override);
    char *value = text;

    if (problems_allocated(&file->problems, origin && text)) {
        char *section = quoted_trim(strsep(&value, "="));
        char *dot = dot_before_key(section);

        if (value && dot && dot[1]) {
            *dot = '\0';
            ini_override(&file->ini, section, dot + 1, value, origin, &file->problems);
        } else {
            problems_at(&file->problems, origin,
                        "expected SECTION.KEY=VALUE, as in world.seed=2 or plugin.fish.appetite=3");
        }
    }
    memory_free(text);
    memory_free(origin);
}

static bool is_known_section(const struct ini_section *section)
{
    return text_equal_ignoring_case(section->name, "world") ||
           text_equal_ignoring_case(section->name, "systems") || name_in(section, "plugin.") ||
           name_in(section, "system.") || name_in(section, "group.");
}

static void refuse_section(struct world_file *file, const struct ini_section *section)
{
    const char *name = section->name;
    const size_t first_word = strcspn(name, ". :");
    const char *rest = name + first_word + strspn(name + first_word, ". :");
    char *plugin = text_format("plugin.%s", *rest ? rest : name);
    char *system = text_format("system.%s", rest);
    char *group = text_format("group.%s", rest);
    struct suggestion suggestion = {.word = name};
    struct error error;

    if (problems_allocated(&file->problems, plugin && system && group)) {
        suggestion_consider(&suggestion, "world");
        suggestion_consider(&suggestion, "systems");
        suggestion_consider(&suggestion, plugin);
        if (*rest) {
            suggestion_consider(&suggestion, system);
            suggestion_consider(&suggestion, group);
        }
        error_set(&error, TW_BAD_INPUT, "%s: unknown section [%s]", section->origin, name);
        error_suggest(&error, &suggestion);
        if (!suggestion.best)
            error_append(&error, "; the sections are [world], [plugin.NAME], [systems], "
                                 "[system.PLUGIN.NAME] and [group.NAME]");
        problems_add(&file->problems, &error);
    }
    memory_free(group);
    memory_free(system);
    memory_free(plugin);
}

/* An override adds a plugin only by saying so, lest a mistyped name load one. */
static bool may_add_plugin(const struct world_file *file, const struct ini_section *section,
                           const char *name)
{
    bool allowed = section->line || world_file_is_renderer(file, name);

    for (size_t i = 0; i < section->entries.count; i++) {
        const char *key = section->entries.items[i].key;

        allowed |=
            text_equal_ignoring_case(key, "enabled") || text_equal_ignoring_case(key, "path");
    }
    return allowed;
}

static void refuse_plugin(struct world_file *file, const struct ini_section *section,
                          const char *name)
{
    struct suggestion suggestion = {.word = name};
    struct error error;

    for (size_t i = 0; i < file->plugins.count; i++)
        suggestion_consider(&suggestion, file->plugins.items[i].name);
    error_set(&error, TW_BAD_INPUT, "%s: %s has no [%s]", section->origin, file->ini.path,
              section->name);
    error_suggest(&error, &suggestion);
    if (!suggestion.best)
        error_append(&error, "; to add that plugin, also set %s.enabled=true", section->name);
    problems_add(&file->problems, &error);
}

static void read_plugins(struct world_file *file)
{
    const struct placed_text renderer = file->renderer;

    for (size_t i = 0; i < file->ini.sections.count; i++) {
        const struct ini_section *section = &file->ini.sections.items[i];
        const char *name = name_in(section, "plugin.");

        if (name && may_add_plugin(file, section, name))
            world_keys_read_plugin(file, section, name);
        else if (name)
            refuse_plugin(file, section, name);
    }
    if (renderer.text && !world_file_plugin(file, renderer.text, strlen(renderer.text)))
        world_keys_read_plugin(file, &(struct ini_section){.origin = renderer.origin},
                               renderer.text);
}

static void read_sections(struct world_file *file)
{
    const struct ini_section *sections = file->ini.sections.items;
    const size_t count = file->ini.sections.count;

    for (size_t i = 0; i < count; i++) {
        if (text_equal_ignoring_case(sections[i].name, "world"))
            world_keys_read_world(file, &sections[i]);
        else if (!is_known_section(&sections[i]))
            refuse_section(file, &sections[i]);
    }
    read_plugins(file);
    for (size_t i = 0; i < count; i++) {
        const char *system = name_in(&sections[i], "system.");
        const char *group = name_in(&sections[i], "group.");

        if (group)
            world_keys_read_group(file, &sections[i], group);
        else if (system)
            world_keys_read_system(file, &sections[i], system);
        else if (text_equal_ignoring_case(sections[i].name, "systems"))
            world_keys_read_order(file, &sections[i]);
    }
}

static void read_text(struct world_file *file, const char *path, char *text,
                      const char *const *overrides)
{
    char *folder = path_folder(path);

    file->folder = ini_keep(&file->ini, folder, &file->problems);
    memory_free(folder);
    if (!problems_allocated(&file->problems,
                            file->folder && settings_set_folder(&file->settings, file->folder)))
        return;
    if (text[quoted_space_length(text)] == '{') {
        problems_at(&file->problems, path,
                    "is JSON, not INI; a scene is listed under \"scenes\" in [world]");
        return;
    }
    ini_read(&file->ini, path, text, &file->problems);
    /* As an editor leaves it for a moment while saving, and a failed copy for good. */
    if (!file->ini.sections.count && problems_status(&file->problems) == TW_OK)
        problems_at(&file->problems, path, "is empty; a world needs a section, such as [world]");
    for (; overrides && *overrides; overrides++)
        apply_override(file, *overrides);
    if (!file->problems.out_of_memory)
        read_sections(file);
}

tw_status world_file_read(struct world_file *file, const struct world_request *request)
{
    byte_array text = {0};
    struct error error;

    file->options = request->defaults;
    file->headless = request->headless;
    if (file_read_text(request->path, INI_MOST_BYTES, &text, &error) == TW_OK)
        read_text(file, request->path, text.items, request->overrides);
    else
        problems_add(&file->problems, &error);
    array_free(&text);
    return problems_status(&file->problems);
}

void world_file_free(struct world_file *file)
{
    array_free(&file->rules);
    settings_free(&file->settings);
    array_free(&file->plugins);
    array_free(&file->plugin_path);
    array_free(&file->scenes);
    problems_free(&file->problems);
    ini_free(&file->ini);
}
