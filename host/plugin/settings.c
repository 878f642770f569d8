#include "plugin/settings.h"

#include "base/text.h"

static void setting_free(const struct setting *setting)
{
    memory_free((void *)setting->plugin);
    memory_free((void *)setting->key);
    memory_free((void *)setting->value);
    memory_free((void *)setting->origin);
    memory_free((void *)setting->folder);
}

static bool copy_text(const char **copy, const char *text)
{
    *copy = text ? text_copy(text) : NULL;
    return *copy || !text;
}

const struct setting *settings_find(const struct settings *settings, const char *plugin,
                                    const char *key)
{
    for (size_t i = 0; i < settings->given.count; i++) {
        const struct setting *setting = &settings->given.items[i];

        if (text_equal_ignoring_case(setting->key, key) &&
            text_equal_ignoring_case(setting->plugin, plugin))
            return setting;
    }
    return NULL;
}

bool settings_put(struct settings *settings, const struct setting *setting)
{
    struct setting copy = {0};

    if (!copy_text(&copy.plugin, setting->plugin) || !copy_text(&copy.key, setting->key) ||
        !copy_text(&copy.value, setting->value) || !copy_text(&copy.origin, setting->origin) ||
        !copy_text(&copy.folder, setting->folder) || !array_reserve_more(&settings->given, 1)) {
        setting_free(&copy);
        return false;
    }

    const struct setting *earlier = settings_find(settings, copy.plugin, copy.key);
    if (earlier) {
        setting_free(earlier);
        settings->given.items[earlier - settings->given.items] = copy;
    } else {
        array_put(&settings->given, copy);
    }
    return true;
}

bool settings_set_folder(struct settings *settings, const char *folder)
{
    INVARIANT(!settings->folder);
    settings->folder = folder ? text_copy(folder) : NULL;
    return settings->folder || !folder;
}

bool settings_copy(struct settings *empty, const struct settings *from)
{
    bool copied = settings_set_folder(empty, from->folder);

    for (size_t i = 0; copied && i < from->given.count; i++)
        copied = settings_put(empty, &from->given.items[i]);
    return copied;
}

static bool are_all_in(const struct settings *a, const struct settings *b, const char *plugin)
{
    for (size_t i = 0; i < a->given.count; i++) {
        const struct setting *setting = &a->given.items[i];
        if (!text_equal_ignoring_case(setting->plugin, plugin))
            continue;

        const struct setting *other = settings_find(b, plugin, setting->key);
        if (!other || strcmp(other->value, setting->value) != 0)
            return false;
    }
    return true;
}

bool settings_agree(const struct settings *a, const struct settings *b, const char *plugin)
{
    return are_all_in(a, b, plugin) && are_all_in(b, a, plugin);
}

void settings_free(struct settings *settings)
{
    for (size_t i = 0; i < settings->given.count; i++)
        setting_free(&settings->given.items[i]);
    array_free(&settings->given);
    memory_free(settings->folder);
    settings->folder = NULL;
}
