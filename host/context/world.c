/* A world's owners, and what higher folders attach to it. */
#include "context/world.h"

tw_context *tw_world_context(tw_world *world)
{
    return world->contexts.items[HOST_OWNER];
}

tw_context *world_add_owner(tw_world *world, const char *name)
{
    const tw_context model = {
        .thread = &world->thread,
        .world = world,
        .author =
            authors_intern(&world->authors, (owner_id)world->contexts.count, name, "plugin", name),
    };
    tw_context *context = NULL;

    if (model.author && array_reserve_more(&world->contexts, 1))
        context = memory_duplicate(&model, sizeof model);
    if (context)
        array_put(&world->contexts, context);
    return context;
}

bool world_attach(tw_world *world, const struct attachment_kind *kind, void *data)
{
    if (array_push(&world->attachments, (struct attachment){kind, data}))
        return true;
    kind->free(data);
    return false;
}

void *world_need(tw_world *world, const struct attachment_kind *kind)
{
    void *data = world_attachment(world, kind);

    if (data || !array_reserve_more(&world->attachments, 1))
        return data;
    data = memory_zeroed(1, kind->size);
    if (data)
        array_put(&world->attachments, (struct attachment){kind, data});
    if (data && kind->start)
        kind->start(data, world);
    return data;
}

void *world_attachment(const tw_world *world, const struct attachment_kind *kind)
{
    for (size_t i = 0; i < world->attachments.count; i++) {
        if (world->attachments.items[i].kind == kind)
            return world->attachments.items[i].data;
    }
    return NULL;
}
