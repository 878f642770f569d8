#include "plugin/plugins.h"

#include "base/descriptor.h"
#include "base/text.h"
#include "plugin/config.h"
#include "plugin/library.h"
#include "plugin/services.h"
#include "plugin/state.h"
#include "reflect/layout.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

bool plugins_create(tw_world *world)
{
    world->plugins = memory_zeroed(1, sizeof *world->plugins);
    if (!world->plugins)
        return false;
    world->plugins->host =
        (struct plugin){.name = "host", .context = tw_world_context(world), .stage = PLUGIN_LIVE};
    return true;
}

static void drop_state(tw_context *tw)
{
    memory_free(tw->state);
    memory_free((void *)tw->state_layout);
    tw->state = NULL;
    tw->state_layout = tw->state_descriptor = NULL;
}

void plugins_free(tw_world *world)
{
    struct plugins *plugins = world->plugins;

    if (!plugins)
        return;
    for (size_t i = 0; i < plugins->records.count; i++) {
        struct plugin *plugin = plugins->records.items[i];

        plugin_close(plugin);
        drop_state(plugin->context);
        config_forget(plugin);
        plugin_forget_hand_over(plugin);
        memory_free(plugin);
    }
    config_forget(&plugins->host);
    services_free(world);
    settings_free(&plugins->settings);
    settings_free(&plugins->next_settings);
    array_free(&plugins->list);
    array_free(&plugins->records);
    array_free(&plugins->missing);
    array_free(&plugins->folders[SEARCH_FIRST]);
    array_free(&plugins->folders[SEARCH_LATER]);
    memory_free(plugins);
    world->plugins = NULL;
}

static bool is_plugin_name(const char *name)
{
    return name && *name && strlen(name) <= MAX_NAME_LENGTH && !name[strspn(name, NAME_LETTERS)] &&
           !text_equal_ignoring_case(name, "host");
}

tw_status plugin_read_descriptor(tw_plugin_desc *copy, const tw_plugin_desc *desc,
                                 struct error *error)
{
    if (desc && desc->size >= offsetof(tw_plugin_desc, name) && desc->sdk_version > TW_SDK_VERSION)
        return error_set(error, TW_BAD_INPUT,
                         "it needs a newer SDK: it was built for %u.%u, and this Tickwell is %d.%d",
                         desc->sdk_version / 1000, desc->sdk_version % 1000, TW_VERSION_MAJOR,
                         TW_VERSION_MINOR);
    if (!descriptor_read(copy, sizeof *copy, desc))
        return error_set(error, TW_BAD_INPUT, BAD_DESCRIPTOR);
    if (!is_plugin_name(copy->name))
        return error_set(error, TW_BAD_INPUT,
                         "\"%.300s\" cannot name a plugin: use letters, digits, _ and -, and not "
                         "\"host\"",
                         copy->name ? copy->name : "");
    if (copy->state && layout_check(copy->state, error))
        return error_prefix(error, "the state of \"%s\": ", copy->name);
    return TW_OK;
}

static bool make_state(tw_context *tw, const tw_type *type)
{
    if (!type)
        return true;
    tw->state = memory_aligned(1, larger(type->bytes, 1));
    tw->state_layout = layout_copy(type);
    tw->state_descriptor = type;
    if (!tw->state || !tw->state_layout) {
        drop_state(tw);
        return false;
    }
    values_fill(tw->state, type->bytes, 1, type->defaults);
    return true;
}

bool plugin_make_state(struct plugin *plugin)
{
    drop_state(plugin->context);
    return make_state(plugin->context, plugin->desc.state);
}

void plugin_forget_hand_over(struct plugin *plugin)
{
    memory_free(plugin->handed_over);
    plugin->handed_over = NULL;
    plugin->handed_over_bytes = 0;
}

void plugin_close(struct plugin *plugin)
{
    struct library *library = plugin->library;

    plugin->desc = (tw_plugin_desc){0};
    plugin->library = NULL;
    plugin->context->state_descriptor = NULL;
    library_close(library);
}

tw_status plugin_blame(const struct plugin *plugin, struct error *error)
{
    error_prefix(error, "plugin \"%s\": ", plugin->name);
    return plugin->origin ? error_prefix(error, "%s: ", plugin->origin) : error->status;
}

static struct plugin *new_record(tw_world *world, const char *name)
{
    const char *kept = text_intern(&world->authors.texts, name);
    struct plugin *plugin = kept ? memory_zeroed(1, sizeof *plugin) : NULL;

    /* An owner cannot be taken back, so it comes last. */
    if (plugin && array_reserve_more(&world->plugins->records, 1))
        plugin->context = world_add_owner(world, kept);
    if (!plugin || !plugin->context) {
        memory_free(plugin);
        return NULL;
    }
    plugin->name = kept;
    array_put(&world->plugins->records, plugin);
    return plugin;
}

struct plugin *plugins_record_for(tw_world *world, const char *name, const char *origin)
{
    const char *kept = origin ? text_intern(&world->authors.texts, origin) : NULL;
    const plugin_array *records = &world->plugins->records;
    size_t at = 0;

    if (origin && !kept)
        return NULL;
    while (at < records->count && strcmp(records->items[at]->name, name) != 0)
        at++;

    struct plugin *plugin = at < records->count ? records->items[at] : new_record(world, name);
    if (plugin)
        plugin->origin = kept;
    return plugin;
}

void plugins_exchange_list(tw_world *world, plugin_array *list)
{
    const plugin_array loaded = world->plugins->list;

    world->plugins->list = *list;
    *list = loaded;
}

tw_status plugins_add(tw_world *world, const tw_plugin_desc *desc, struct library *library,
                      const char *origin, struct error *error)
{
    tw_plugin_desc copy = {0};

    if (world->stage != STAGE_BUILDING)
        return error_set(error, TW_MISUSE, "plugins are added before the world starts");
    if (plugin_read_descriptor(&copy, desc, error))
        return error->status;
    INVARIANT(copy.name);
    if (plugins_find(world, copy.name))
        return error_set(error, TW_BAD_INPUT, "the world already has a plugin \"%s\"", copy.name);

    struct plugin *plugin = plugins_record_for(world, copy.name, origin);
    if (!plugin || !array_reserve_more(&world->plugins->list, 1) ||
        !make_state(plugin->context, copy.state))
        return error_no_memory(error);
    plugin->desc = copy;
    plugin->library = library;
    array_put(&world->plugins->list, plugin);
    return TW_OK;
}

tw_status tw_world_add_plugin(tw_world *world, const tw_plugin_desc *plugin)
{
    struct error error;

    if (plugins_add(world, plugin, NULL, NULL, &error) == TW_OK)
        return TW_OK;
    if (error.status == TW_MISUSE)
        return context_fail(tw_world_context(world), __func__, &error);
    error_prefix(&error, "cannot add the plugin: ");
    return context_refuse(tw_world_context(world), &error);
}

size_t plugins_count(const tw_world *world)
{
    return world->plugins->list.count;
}

struct plugin *plugins_at(const tw_world *world, size_t index)
{
    return world->plugins->list.items[index];
}

struct settings *plugins_settings(const tw_world *world)
{
    return &world->plugins->settings;
}

struct settings *plugins_next_settings(const tw_world *world)
{
    return &world->plugins->next_settings;
}

struct reload_report *plugins_latest_reload(const tw_world *world)
{
    return &world->plugins->latest_reload;
}

bool plugins_all_found(const tw_world *world)
{
    return world->plugins->missing.count == 0;
}

struct plugin *plugins_find(const tw_world *world, const char *name)
{
    for (size_t i = 0; i < world->plugins->list.count; i++) {
        if (text_equal_ignoring_case(world->plugins->list.items[i]->name, name))
            return world->plugins->list.items[i];
    }
    return NULL;
}

bool plugins_is_missing(const tw_world *world, const char *name)
{
    for (size_t i = 0; i < world->plugins->missing.count; i++) {
        if (text_equal_ignoring_case(world->plugins->missing.items[i], name))
            return true;
    }
    return false;
}

tw_status plugins_suggest(const tw_world *world, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < world->plugins->list.count; i++)
        suggestion_consider(&suggestion, world->plugins->list.items[i]->name);
    return error_suggest(error, &suggestion);
}

size_t plugins_rank(const tw_world *world, owner_id owner)
{
    for (size_t i = 0; i < world->plugins->list.count; i++) {
        if (world->plugins->list.items[i]->context->author->owner == owner)
            return i + 1;
    }
    return 0;
}

struct plugin *plugins_owner(const tw_world *world, owner_id owner)
{
    const size_t rank = plugins_rank(world, owner);

    return rank ? world->plugins->list.items[rank - 1] : &world->plugins->host;
}

bool tw_has_plugin(tw_context *tw, const char *name)
{
    return name && plugins_find(tw->world, name);
}
