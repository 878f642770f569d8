#include "plugin/laggards.h"

#include "plugin/library.h"
#include "store/layout.h"
#include "store/query.h"
#include "world/lifecycle.h"

bool old_layouts_keep(struct old_layouts *layouts, const tw_world *world)
{
    const struct types *types = &world->store.types;

    if (!array_reserve(&layouts->all, types->by_id.count))
        return false;
    for (size_t id = 0; id < types->by_id.count; id++) {
        const struct type *type = types->by_id.items[id];

        if (!type || !type->registrants.count)
            continue;
        array_put(&layouts->all, layout_copy(&type->layout));
        if (!array_last(&layouts->all))
            return false;
    }
    return true;
}

void old_layouts_free(struct old_layouts *layouts)
{
    for (size_t i = 0; i < layouts->all.count; i++)
        memory_free(layouts->all.items[i]);
    array_free(&layouts->all);
}

static void report(tw_world *world, const char *plugin, const char *component)
{
    struct error error;

    error_set(&error, TW_BAD_INPUT,
              "plugin \"%s\" is behind: it has the old component \"%s\", so rebuild it too", plugin,
              component);
    lifecycle_problem(world, &error);
}

void laggards_report_objector(tw_world *world, const struct swap *swap)
{
    const struct type *type = world->store.types.disputed;

    for (size_t i = 0; type && i < type->registrants.count; i++) {
        const struct author *registrant = type->registrants.items[i];

        if (!swap_includes(swap, registrant->owner))
            report(world, registrant->plugin, type->layout.name);
    }
}

static bool registers(const struct type *type, owner_id owner)
{
    for (size_t i = 0; i < type->registrants.count; i++) {
        if (type->registrants.items[i]->owner == owner)
            return true;
    }
    return false;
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

/* A plugin that is linked into the program has no file of its own to search. */
static bool reads_old_layout(const tw_world *world, const struct plugin *plugin,
                             const struct type *type, const tw_type *old)
{
    const owner_id owner = plugin->context->author->owner;

    if (registers(type, owner))
        return false;
    return plugin->code.library ? library_declares(plugin->code.library, old)
                                : queries(&world->store, type, owner);
}

void laggards_report_readers(tw_world *world, const struct old_layouts *layouts)
{
    const struct plugins *plugins = world->plugins;
    struct error difference;

    for (size_t i = 0; i < layouts->all.count; i++) {
        const tw_type *old = layouts->all.items[i];
        const struct type *type = types_find(&world->store.types, old->name);

        if (!type || layout_equal(old, &type->layout, &difference))
            continue;
        for (size_t p = 0; p < plugins->list.count; p++) {
            if (reads_old_layout(world, plugins->list.items[p], type, old))
                report(world, plugins->list.items[p]->name, old->name);
        }
    }
}
