/* Reaching a plugin's state, and what it hands over to its next build. */
#include "plugin/services.h"
#include "plugin/state.h"
#include "reflect/layout.h"

#include <xxhash.h>

/* Each file of a plugin has its own descriptor for a type from a shared header. */
static bool describes_state(const tw_context *holder, const tw_type *type, struct error *why)
{
    const tw_type *layout = holder->state_layout;

    if (!type || !type->name)
        error_set(why, TW_MISUSE, "the type is null");
    else if (!layout)
        error_set(why, TW_MISUSE, "\"%s\" is not the state of \"%s\", which has none", type->name,
                  holder->author->plugin);
    else if (strcmp(layout->name, type->name) != 0)
        error_set(why, TW_MISUSE, "the state of \"%s\" is \"%s\", not \"%s\"",
                  holder->author->plugin, layout->name, type->name);
    else if (!layout_equal(layout, type, why))
        error_prefix(why, "state \"%s\" has two layouts: ", type->name);
    else
        return true;
    return false;
}

NEVER_INLINE void *plugin_checked_state(tw_context *tw, const tw_context *holder,
                                        const tw_type *type, const char *call)
{
    struct error why;

    if (describes_state(holder, type, &why)) {
        if (holder == tw)
            tw->state_descriptor = type;
        return holder->state;
    }
    calls_misuse(context_calls(tw), call, "%s", why.message);
    return thread_scratch(tw->thread, 1, type ? type->bytes : 0);
}

void *tw_state_type(tw_context *tw, const tw_type *type)
{
    if (LIKELY(type == tw->state_descriptor && type))
        return tw->state;
    return plugin_checked_state(tw, tw, type, "tw_state");
}

uint64_t plugins_state_digest(const tw_context *tw)
{
    const struct plugins *plugins = tw->world->plugins;
    const owner_id user = tw->author->owner;
    uint64_t digest = 0;

    for (size_t i = 0; i < plugins->list.count; i++) {
        const tw_context *holder = plugins->list.items[i]->context;
        const owner_id owner = holder->author->owner;

        if (holder->state && (owner == user || services_link(tw->world, user, owner)))
            digest = XXH3_64bits_withSeed(holder->state, holder->state_layout->bytes, digest);
    }
    return digest;
}

bool tw_is_reloading(tw_context *tw)
{
    return plugins_owner(tw->world, tw->author->owner)->reloading;
}

tw_status tw_hand_over(tw_context *tw, const void *block, size_t bytes)
{
    struct plugin *plugin = plugins_owner(tw->world, tw->author->owner);

    if (!plugin->reloading || plugin->stage != PLUGIN_SHUTTING_DOWN)
        return calls_misuse(context_calls(tw), __func__,
                            "only for the shutdown of a reload; ask tw_is_reloading first");
    if (bytes && !block)
        return calls_misuse(context_calls(tw), __func__, "the block is null");

    void *copy = bytes ? memory_aligned(1, bytes) : NULL;
    if (bytes && !copy)
        return calls_no_memory(context_calls(tw), __func__);
    if (copy)
        memcpy(copy, block, bytes);
    memory_free(plugin->handed_over);
    plugin->handed_over = copy;
    plugin->handed_over_bytes = bytes;
    return TW_OK;
}

const void *tw_take_over(tw_context *tw, size_t *bytes)
{
    const struct plugin *plugin = plugins_owner(tw->world, tw->author->owner);
    const bool has_block = plugin->stage == PLUGIN_INITIALISING && plugin->handed_over;

    if (bytes)
        *bytes = has_block ? plugin->handed_over_bytes : 0;
    return has_block ? plugin->handed_over : NULL;
}
