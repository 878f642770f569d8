/* How do I find who points at an entity? Make the field a link. Its policy says what happens when
 * the target dies: here the holders die too.
 *
 * Prints:
 *     the chest holds 2, of 3 entities
 *     0 entities are left
 *     0 entities are left */
#include <tickwell.h>

typedef struct {
    tw_entity container;
} Inside;
TW_TYPE(Inside, container);

static void sink(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_entity chest = tw_find(tw, "chest");
    size_t count;

    if (!tw_alive(tw, chest)) {
        tw_log(tw, TW_INFO, "%zu entities are left", tw_entity_count(tw));
        return;
    }
    tw_linked(tw, Inside, container, chest, &count);
    tw_log(tw, TW_INFO, "the chest holds %zu, of %zu entities", count, tw_entity_count(tw));
    tw_destroy(tw, chest);
}

static tw_status init(tw_context *tw)
{
    const Inside inside = {tw_spawn(tw)};

    tw_link(tw, Inside, container, TW_LINK_DESTROY);
    tw_set_name(tw, inside.container, "chest");
    tw_spawn_with(tw, tw_value(Inside, &inside));
    tw_spawn_with(tw, tw_value(Inside, &inside));
    return tw_system(tw, "sink", TW_FIXED, NULL, sink);
}

TW_STATELESS_PLUGIN("links", "1.0", init, NULL);
