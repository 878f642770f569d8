/* Sealing a world, so that the outside reaches it through one plugin alone. */
#include "base/text.h"
#include "context/world.h"

#include <tickwell/clock.h>

tw_status world_check_seal(const tw_world *world, const char *act, struct error *error)
{
    if (!world->seal.reason)
        return TW_OK;
    return error_set(error, TW_BAD_INPUT, "cannot %s while %s", act, world->seal.reason);
}

tw_status tw_seal(tw_context *tw, const char *reason)
{
    tw_world *world = tw->world;
    struct error error;

    if (!context_may_register(tw, __func__))
        return TW_MISUSE;
    if (!reason)
        return calls_misuse(context_calls(tw), __func__, "the reason is null");
    if (world_check_seal(world, "seal the world again", &error))
        return context_refuse(tw, &error);
    if (world->was_populated) {
        error_set(&error, TW_BAD_INPUT, "sealing the world takes a restart");
        return context_refuse(tw, &error);
    }

    const char *kept = text_intern(&world->authors.texts, reason);
    if (!kept)
        return calls_no_memory(context_calls(tw), __func__);
    world->seal = (struct seal){kept, tw->author->owner, !(world->options.flags & TW_STRICT)};
    world->options.flags |= TW_STRICT;
    world->changes.strict = true;
    return TW_OK;
}
