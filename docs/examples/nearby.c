/* How do I find what is near a point? Use the service of the `spatial` plugin, which nearby.ini
 * loads.
 *
 * Prints:
 *     the nearest tree is at 3, 4
 *     the nearest tree is at 3, 4
 *     the nearest tree is at 3, 4 */
#include <tickwell/plugins/spatial.h>

TW_TAG(Tree);

typedef struct {
    const spatial_service *spatial;
    spatial_grid trees;
} State;
TW_OPAQUE_TYPE(State);

static void look(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const State *state = tw_state(tw, State);
    const spatial_circle around = {.centre = {0, 0}, .radius = 10};
    const spatial_point *tree =
        state->spatial->nearest(tw, state->spatial, state->trees, around, tw_null());

    if (tree)
        tw_log(tw, TW_INFO, "the nearest tree is at %g, %g", tree->position.x, tree->position.y);
}

static tw_status init(tw_context *tw)
{
    const Position places[] = {{8, 1}, {3, 4}, {-20, 0}};
    State *state = tw_state(tw, State);

    tw_component(tw, Tree);
    tw_spawn_many(tw, 3, NULL, tw_default(Tree), tw_value(Position, places));
    state->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!state->spatial)
        return TW_FAILED;
    state->trees = state->spatial->open(tw, state->spatial, "Tree", 10);
    return tw_system(tw, "look", TW_FIXED, NULL, look);
}

static void shut_down(tw_context *tw)
{
    const State *state = tw_state(tw, State);

    state->spatial->close(tw, state->spatial, state->trees);
}

TW_PLUGIN_NEEDS("nearby", "1.0", State, init, shut_down, "spatial");
