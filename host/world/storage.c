#include "world/storage.h"

#include "plugin/library.h"
#include "plugin/plugins.h"

/* Such a plugin may ask a batch about components that its terms do not name. */
static bool predates_sparse(const tw_world *world, const struct author *author)
{
    enum { SDK_1_0 = 1000 };

    return plugins_owner(world, author->owner)->desc.sdk_version == SDK_1_0;
}

/* Its file has a descriptor for each type that it passes to a call such as tw_batch_has. */
static bool is_named_by_old_file(const tw_world *world, const struct type *type)
{
    for (size_t i = 0; i < plugins_count(world); i++) {
        const struct plugin *plugin = plugins_at(world, i);

        if (plugin->library && predates_sparse(world, plugin->context->author) &&
            library_declares(plugin->library, &type->layout))
            return true;
    }
    return false;
}

static void follow_registrants(const tw_world *world, struct type *type)
{
    bool is_asked = false;
    bool is_barred = false;

    for (size_t i = 0; i < type->registrants.count; i++) {
        is_asked |= (type->claims.items[i].flags & TW_SPARSE) != 0;
        is_barred |= predates_sparse(world, type->registrants.items[i]);
    }
    is_barred = is_barred || (is_asked && is_named_by_old_file(world, type));
    type->flags = (type->flags & ~(uint32_t)TW_SPARSE) | (is_asked && !is_barred ? TW_SPARSE : 0);
}

static void keep_named_in_tables(const struct types *types, const tw_query *query)
{
    for (size_t i = 0; i < query->terms.count; i++) {
        struct type *type = types_find(types, query->terms.items[i].name);

        if (type)
            type->flags &= ~(uint32_t)TW_SPARSE;
    }
}

bool world_choose_storage(tw_world *world)
{
    struct store *store = changes_store(&world->changes);

    for (size_t id = 0; id < store->types.by_id.count; id++) {
        if (store->types.by_id.items[id])
            follow_registrants(world, store->types.by_id.items[id]);
    }
    for (size_t i = 0; i < store->queries.count; i++) {
        if (predates_sparse(world, store->queries.items[i]->author))
            keep_named_in_tables(&store->types, store->queries.items[i]);
    }
    return pools_rebuild(store);
}
