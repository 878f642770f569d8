#include "reload/stale_plugins.h"

#include "plugin/library.h"
#include "plugin/problems.h"
#include "reflect/enums.h"
#include "reflect/layout.h"
#include "store/query.h"

static bool keep(layout_list *list, const tw_type *layout)
{
    if (!array_reserve_more(list, 1))
        return false;
    array_put(list, layout_copy(layout));
    return array_last(list) != NULL;
}

bool old_layouts_keep(struct old_layouts *layouts, tw_world *world)
{
    const struct types *types = &world->store.types;
    tw_context *tw = tw_world_context(world);
    bool kept = true;

    for (size_t id = 0; kept && id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];
        kept = !type || !type->registrants.count || keep(&layouts->components, &type->layout);
    }
    for (size_t i = 0; kept && tw_event_at(tw, i); i++)
        kept = keep(&layouts->events, tw_event_at(tw, i));
    return kept;
}

static void free_list(layout_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        memory_free(list->items[i]);
    array_free(list);
}

void old_layouts_free(struct old_layouts *layouts)
{
    free_list(&layouts->components);
    free_list(&layouts->events);
}

static void report(tw_world *world, const char *plugin, const char *kind, const char *name)
{
    struct error error;

    error_set(&error, TW_BAD_INPUT,
              "plugin \"%s\" is behind: it has the old %s \"%s\", so rebuild it too", plugin, kind,
              name);
    plugins_report_problem(world, &error);
}

void stale_plugins_report_conflict(tw_world *world, const struct swap *swap)
{
    const struct type *type = world->store.types.disputed;

    for (size_t i = 0; type && i < type->registrants.count; i++) {
        const struct author *registrant = type->registrants.items[i];

        if (!swap_includes(swap, registrant->owner))
            report(world, registrant->plugin, "component", type->layout.name);
    }
}

static bool queries(const struct store *store, const struct type *type, owner_id owner)
{
    for (size_t i = 0; i < store->queries.count; i++) {
        const tw_query *query = store->queries.items[i];

        if (query->author->owner == owner && (query_terms_of(query, type) & ~query->excluded))
            return true;
    }
    return false;
}

/* `component` is null for an event. A plugin that is linked in has no file of its own to search. */
static bool uses_old_layout(const tw_world *world, const struct plugin *plugin, const tw_type *old,
                            const struct type *component)
{
    const owner_id owner = plugin->context->author->owner;

    if (component && type_has_registrant(component, owner))
        return false;
    if (plugin->library)
        return library_declares(plugin->library, old);
    return component && queries(&world->store, component, owner);
}

/* Whether the plugin's file gives a name of the type another number than it has now. */
static bool uses_old_numbers(const struct plugin *plugin, const tw_type *present)
{
    struct error difference;

    for (const tw_type *found = NULL;
         plugin->library && (found = library_next_type(plugin->library, found));) {
        if (strcmp(found->name, present->name) == 0 && layout_equal(found, present, &difference) &&
            !enums_agree(found, present, &difference))
            return true;
    }
    return false;
}

static void report_users(tw_world *world, const tw_type *old, const tw_type *present,
                         const struct type *component)
{
    struct error difference;

    if (!present)
        return;

    const bool is_reshaped = !layout_equal(old, present, &difference);
    if (!is_reshaped && enums_agree(old, present, &difference))
        return;
    for (size_t i = 0; i < plugins_count(world); i++) {
        const struct plugin *plugin = plugins_at(world, i);

        if (is_reshaped ? uses_old_layout(world, plugin, old, component)
                        : uses_old_numbers(plugin, present))
            report(world, plugin->name, component ? "component" : "event", old->name);
    }
}

void stale_plugins_report_readers(tw_world *world, const struct old_layouts *layouts)
{
    for (size_t i = 0; i < layouts->components.count; i++) {
        const tw_type *old = layouts->components.items[i];
        const struct type *type = types_find(&world->store.types, old->name);

        report_users(world, old, type ? &type->layout : NULL, type);
    }
    for (size_t i = 0; i < layouts->events.count; i++) {
        const tw_type *old = layouts->events.items[i];

        report_users(world, old, tw_event_by_name(tw_world_context(world), old->name), NULL);
    }
}

static bool list_has(const layout_list *list, const tw_type *layout)
{
    struct error difference;

    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i]->name, layout->name) == 0 &&
            layout_equal(list->items[i], layout, &difference))
            return true;
    }
    return false;
}

/* A type of the plugin's own may share its name with one of the world's. It shows itself by being
 * the state, or by having been in the old build beside the world's or in spite of it. */
static bool is_namesake(const struct replacement *replacement, const struct old_layouts *layouts,
                        const tw_type *declared, const tw_type *present)
{
    const tw_type *state = replacement->plugin->desc.state;
    const struct library *old = replacement->library;
    struct error difference;

    if (state && strcmp(state->name, declared->name) == 0 &&
        layout_equal(state, declared, &difference))
        return true;
    return old && library_declares(old, declared) &&
           (library_declares(old, present) ||
            (!list_has(&layouts->components, declared) && !list_has(&layouts->events, declared)));
}

static void report_if_different(tw_world *world, const struct replacement *replacement,
                                const struct old_layouts *layouts, const tw_type *declared)
{
    tw_context *tw = tw_world_context(world);
    const tw_type *component = tw_type_by_name(tw, declared->name);
    const tw_type *event = tw_event_by_name(tw, declared->name);
    const tw_type *present = component ? component : event;
    struct error error;

    if (!present || (event && layout_equal(event, declared, &error)) ||
        layout_equal(present, declared, &error) ||
        is_namesake(replacement, layouts, declared, present))
        return;
    error.status = TW_BAD_INPUT;
    error_prefix(&error,
                 "the new build of plugin \"%s\" has %s \"%s\" in another layout than is "
                 "registered, so rebuild all that shares it: ",
                 replacement->plugin->name, component ? "component" : "event", declared->name);
    plugins_report_problem(world, &error);
}

void stale_plugins_report_new_builds(tw_world *world, const struct swap *swap,
                                     const struct old_layouts *layouts)
{
    for (size_t i = 0; i < swap->replacements.count; i++) {
        const struct replacement *replacement = &swap->replacements.items[i];
        const struct library *library = replacement->plugin->library;
        const size_t problems = plugins_problems(world)->count;

        if (!library || (!replacement->library && replacement->kind != PLUGIN_COMES))
            continue;
        /* One report is enough: each of a plugin's files has a descriptor of its own. */
        for (const tw_type *declared = NULL; plugins_problems(world)->count == problems &&
                                             (declared = library_next_type(library, declared));)
            report_if_different(world, replacement, layouts, declared);
    }
}
