/* A layer is a buffer on the entity that has its name, so the host saves it like any component. */
#include "state.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum { KEY_SIZE = 256 };

_Static_assert(sizeof(tw_layer) == sizeof(float), "a buffer is handed out as an array of floats");

bool layers_has(const tw_grid_state *state, const char *name)
{
    for (const char *const *layer = state->layers; name && *layer; layer++) {
        if (strcmp(*layer, name) == 0)
            return true;
    }
    return false;
}

const char *layers_suggest(const tw_grid_state *state, const char *name)
{
    size_t count = 0;

    while (state->layers[count])
        count++;
    return tw_suggest(name, state->layers, count);
}

static void fail_for_unknown(tw_context *tw, const tw_grid_state *state, const char *name)
{
    const char *close = layers_suggest(state, name);

    if (close)
        tw_fail(tw, "the grid has no layer \"%s\"; did you mean \"%s\"?", name, close);
    else
        tw_fail(tw, "the grid has no layer \"%s\"; add it to `layers` in [plugin.grid]", name);
}

/* Null, failing the run, unless the layer is there and fits the grid. */
static tw_entity holder_of(tw_context *tw, const tw_grid_state *state, const char *name)
{
    const uint32_t cells = shape_cells(&state->board.shape);
    size_t count = 0;

    if (!layers_has(state, name)) {
        fail_for_unknown(tw, state, name ? name : "");
        return tw_null();
    }

    const tw_entity holder = tw_find(tw, name);
    tw_buffer(tw, holder, tw_layer, &count);
    if (count == cells)
        return holder;
    if (tw_is_null(holder))
        tw_fail(tw, "layer \"%s\" has no entity: it is made on ready, and must not be destroyed",
                name);
    else
        tw_fail(tw,
                "the tw_layer of entity \"%s\" has %zu values, but the grid has %" PRIu32 " cells",
                name, count, cells);
    return tw_null();
}

const float *layers_read(tw_context *tw, const tw_grid_state *state, const char *name)
{
    size_t count;

    return (const float *)tw_buffer(tw, holder_of(tw, state, name), tw_layer, &count);
}

float *layers_edit(tw_context *tw, const tw_grid_state *state, const char *name)
{
    size_t count;

    return (float *)tw_edit_buffer(tw, holder_of(tw, state, name), tw_layer, &count);
}

static void make_layers(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_grid_state *state = tw_state(tw, tw_grid_state);

    for (const char *const *name = state->layers; *name; name++) {
        if (tw_is_null(tw_find(tw, *name))) {
            const tw_entity holder = tw_spawn_with(tw, tw_default(tw_layer));

            tw_set_name(tw, holder, *name);
            tw_resize_buffer(tw, holder, tw_layer, shape_cells(&state->board.shape));
        }
        holder_of(tw, state, *name);
    }
}

static void decay(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_grid_state *state = tw_state(tw, tw_grid_state);
    const uint32_t cells = shape_cells(&state->board.shape);

    for (size_t layer = 0; layer < MOST_LAYERS && state->layers[layer]; layer++) {
        const float rate = state->decays[layer];
        float *values = rate > 0 ? layers_edit(tw, state, state->layers[layer]) : NULL;

        for (size_t i = 0; values && i < cells; i++) {
            const float below = values[i] < rate ? values[i] : rate;

            values[i] -= below > -rate ? below : -rate;
        }
    }
}

static void read_layers(tw_context *tw, tw_grid_state *state)
{
    size_t count;
    bool decays = false;

    state->layers = tw_config_list(tw, "layers", NULL, &count);
    if (count > MOST_LAYERS)
        tw_config_reject(tw, "layers", "takes at most %d names", MOST_LAYERS);
    for (size_t i = 0; i < count && i < MOST_LAYERS; i++) {
        char key[KEY_SIZE];

        for (size_t earlier = 0; earlier < i; earlier++) {
            if (!strcasecmp(state->layers[earlier], state->layers[i]))
                tw_config_reject(tw, "layers", "names \"%s\" twice", state->layers[i]);
        }
        snprintf(key, sizeof key, "decay.%s", state->layers[i]);
        state->decays[i] = (float)tw_config_number_between(tw, key, 0, 0, 1e30);
        decays |= state->decays[i] > 0;
    }
    if (decays)
        subscribe_first(tw, state, TW_FIXED_UPDATE_COMPLETED, "decay", decay);
}

void layers_init(tw_context *tw, tw_grid_state *state)
{
    read_layers(tw, state);
    tw_component_with(tw, tw_layer, TW_BUFFER);
    subscribe_first(tw, state, TW_READY, "layers", make_layers);
}
