/* What two worlds must agree on to take the same steps. */
#include "base/decimal.h"
#include "base/quoted.h"
#include "base/text.h"
#include "io/path.h"
#include "plugin/config.h"
#include "reflect/layout.h"
#include "run/open.h"
#include "scene/start.h"
#include "tick/playback.h"

#include <inttypes.h>
#include <tickwell/replay.h>

struct listing {
    tw_world *world;
    tw_assumption_fn *visit;
    void *data;
    byte_array value;
    bool is_whole;
};

/* Adds to the value. Takes over the text, which is null without memory. */
static void append(struct listing *listing, char *text)
{
    listing->is_whole &= text && array_append(&listing->value, text, strlen(text));
    memory_free(text);
}

static const char *separator(const struct listing *listing)
{
    return listing->value.count ? ", " : "";
}

/* Ends the value. Takes over the subject likewise. */
static void show(struct listing *listing, char *subject)
{
    listing->is_whole &= subject && array_push(&listing->value, '\0');
    if (listing->is_whole)
        listing->visit(listing->data, subject, listing->value.items);
    listing->value.count = 0;
    memory_free(subject);
}

static void append_number(struct listing *listing, double number)
{
    char text[DECIMAL_SIZE];

    decimal_shortest(text, number, false);
    append(listing, text_copy(text));
}

static void list_options(struct listing *listing)
{
    const tw_world_desc *options = &listing->world->options;

    append(listing, text_format("%" PRIu64, options->seed));
    show(listing, text_copy("world.seed"));
    append_number(listing, options->fixed_rate);
    show(listing, text_copy("world.fixed_rate"));
    append_number(listing, options->max_submission_iterations);
    show(listing, text_copy("world.max_submission_iterations"));
}

/* A share of a file fits only with the other shares of the same file. */
static void list_shared_scenes(struct listing *listing)
{
    const char *path = NULL;
    uint64_t hash = 0;

    for (size_t i = 0; (path = scenes_shared_file(listing->world, i, &hash)); i++) {
        append(listing, text_format("%s with the hash %016" PRIx64, path_name(path), hash));
        show(listing, text_format("scene %zu", i + 1));
    }
}

static void append_items(struct listing *listing, const char *list)
{
    char *copy = text_copy(list);
    char *rest = copy;

    listing->is_whole &= copy != NULL;
    for (const char *item = NULL; rest && (item = quoted_next_item(&rest));)
        append(listing, text_format("%s%s", separator(listing), item));
    memory_free(copy);
}

/* By its meaning, so that "2.0" is "2" and "on" is "yes". Folders differ between machines. */
static void append_setting(struct listing *listing, const char *kind, const char *text)
{
    struct error error;
    double number = 0;
    int64_t integer = 0;
    bool boolean = false;

    if (!strcmp(kind, "number") && parse_number(text, &number, &error) == TW_OK)
        append_number(listing, number);
    else if (!strcmp(kind, "integer") && parse_integer(text, &integer, &error) == TW_OK)
        append(listing, text_format("%" PRId64, integer));
    else if (!strcmp(kind, "boolean") && parse_boolean(text, &boolean, &error) == TW_OK)
        append(listing, text_copy(boolean ? "yes" : "no"));
    else if (!strcmp(kind, "list"))
        append_items(listing, text);
    else
        append(listing, text_copy(strcmp(kind, "path") ? text : path_name(text)));
}

static void append_layout(struct listing *listing, const tw_type *layout)
{
    append(listing, text_format("%" PRIu32 " bytes", layout->bytes));
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const tw_field *field = &layout->fields[i];

        append(listing, text_format(", %s: %s", field->name, layout_kind_name(field->kind)));
        if (field_element_count(field) > 1)
            append(listing, text_format("[%zu]", field_element_count(field)));
        append(listing, text_format(" at %" PRIu32, field->offset));
    }
}

static void list_plugin(struct listing *listing, const struct plugin *plugin)
{
    const tw_type *state = plugin->context->state_layout;

    append(listing, text_format("version %s", plugin->desc.version ? plugin->desc.version : ""));
    show(listing, text_format("plugin %s", plugin->name));
    for (size_t i = 0; i < plugin->asked.count; i++) {
        const struct asked_setting *asked = &plugin->asked.items[i];
        const struct setting *given =
            settings_find(plugins_settings(listing->world), plugin->name, asked->key);

        if (config_is_local(plugin, asked->key) || (!given && !asked->fallback))
            continue;
        append_setting(listing, asked->kind, given ? given->value : asked->fallback);
        show(listing, text_format("plugin.%s.%s", plugin->name, asked->key));
    }
    if (state && state->field_count) {
        append_layout(listing, state);
        show(listing, text_format("the state of plugin %s", plugin->name));
    }
}

/* Their order is that of their handlers and observers. */
static void list_plugins(struct listing *listing)
{
    const tw_world *world = listing->world;

    for (size_t i = 0; i < plugins_count(world); i++) {
        if (!plugin_is_local(world, plugins_at(world, i)))
            list_plugin(listing, plugins_at(world, i));
    }
    for (size_t i = 0; i < plugins_count(world); i++) {
        if (!plugin_is_local(world, plugins_at(world, i)))
            append(listing, text_format("%s%s", separator(listing), plugins_at(world, i)->name));
    }
    show(listing, text_copy("the order of the plugins"));
}

/* The host's own context registers the events of the keyboard when there is no renderer. */
static bool has_shared_registrant(const tw_world *world, struct author *const *authors,
                                  size_t count, bool host_counts)
{
    for (size_t i = 0; i < count; i++) {
        const owner_id owner = authors[i]->owner;

        if (owner == HOST_OWNER ? host_counts
                                : !plugin_is_local(world, plugins_owner(world, owner)))
            return true;
    }
    return false;
}

static void list_components(struct listing *listing)
{
    const struct types *types = &listing->world->store.types;

    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (!type || (type->flags & TW_TRANSIENT) ||
            !has_shared_registrant(listing->world, type->registrants.items, type->registrants.count,
                                   true))
            continue;
        append_layout(listing, &type->layout);
        if (type->flags)
            append(listing, text_format(", with the flags %" PRIu32, type->flags));
        show(listing, text_format("component %s", type->layout.name));
    }
}

static void list_events(struct listing *listing)
{
    const struct events *events = playback_events(listing->world);

    for (size_t i = 0; i < events->all.count; i++) {
        const struct event *event = events->all.items[i];

        if (!has_shared_registrant(listing->world, event->registrants.items,
                                   event->registrants.count, false))
            continue;
        append_layout(listing, &event->layout);
        show(listing, text_format("event %s", event->layout.name));
    }
}

static bool is_shared(const tw_world *world, const struct system *system)
{
    return system->info.phase == TW_FIXED &&
           !plugin_is_local(world, plugins_owner(world, system->author->owner));
}

/* As it is configured; the switches are in a snapshot. */
static void list_system(struct listing *listing, const struct system *system)
{
    append(listing, text_format("every %" PRIu32 "%s%s", system->info.every,
                                system->off_by_default ? ", disabled" : "",
                                system->info.flags & TW_SUBMIT_AFTER ? ", submit_after" : ""));
    for (size_t i = 0; i < system->groups.count; i++) {
        const struct group *group = system_group(system, i);

        append(listing, text_format(", in %sgroup %s", group->off_by_default ? "disabled " : "",
                                    group->info.name));
        if (group->info.required)
            append(listing, text_format(" (%s)", group->info.required));
    }
    show(listing, text_format("system %s", system->info.name));
}

static void list_schedule(struct listing *listing)
{
    const system_array *order = &playback_schedule(listing->world)->order;

    for (size_t i = 0; i < order->count; i++) {
        if (is_shared(listing->world, order->items[i]))
            list_system(listing, order->items[i]);
    }
    for (size_t i = 0; i < order->count; i++) {
        if (is_shared(listing->world, order->items[i]))
            append(listing, text_format("%s%s", separator(listing), order->items[i]->info.name));
    }
    show(listing, text_copy("the order of the fixed systems"));
}

tw_status tw_each_assumption(tw_context *tw, tw_assumption_fn *visit, void *data)
{
    struct listing listing = {.world = tw->world, .visit = visit, .data = data, .is_whole = true};

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return TW_MISUSE;
    if (!visit || tw->world->stage != STAGE_RUNNING)
        return calls_misuse(context_calls(tw), __func__, "needs a started world and a function");
    list_options(&listing);
    list_shared_scenes(&listing);
    list_plugins(&listing);
    list_components(&listing);
    list_events(&listing);
    list_schedule(&listing);
    array_free(&listing.value);
    return listing.is_whole ? TW_OK : context_no_memory(tw);
}
