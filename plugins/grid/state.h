/* The state of the plugin. All of it comes from the settings or from the world's components, so
 * none of it is listed. */
#pragma once
#include "board.h"

#include <tickwell/renderer.h>

#define NO_LIMIT UINT32_MAX
enum { MOST_LAYERS = 256 };

struct look {
    const char *layer; /* null for none */
    float low, high;
    tw_colour shades[2];
    tw_colour colours[KINDS];
    size_t colour_count;
    tw_query *discs;
};

typedef struct {
    struct board board;
    uint32_t capacity;         /* of a cell */
    const char *const *layers; /* their names, then a null */
    float decays[MOST_LAYERS];
    struct look look;
    tw_query *occupants, *followers;
    const tw_context *latest_mover;
    bool warned;
    tw_subscription subscriptions;
} tw_grid_state;

TW_OPAQUE_TYPE(tw_grid_state);

/* occupants.c: keeps the board and the components in agreement. */
void occupants_init(tw_context *tw, tw_grid_state *state);
bool occupants_move(tw_context *tw, tw_grid_state *state, tw_entity entity, tw_occupant *occupant,
                    tw_cell cell);
/* One that `is_leaving` the world need not be known any longer. */
void occupants_remove(tw_context *tw, tw_grid_state *state, tw_entity entity, bool is_leaving);

/* wander.c: the service's function of that name, for the occupants of the batch. */
void wander_rows(tw_context *tw, tw_grid_state *state, const tw_batch *batch,
                 tw_occupant *occupants, tw_random *random);

/* layers.c. Null fails the run. */
void layers_init(tw_context *tw, tw_grid_state *state);
bool layers_has(const tw_grid_state *state, const char *name);
/* The layer that `name` could be a misspelling of, or null. */
const char *layers_suggest(const tw_grid_state *state, const char *name);
const float *layers_read(tw_context *tw, const tw_grid_state *state, const char *name);
float *layers_edit(tw_context *tw, const tw_grid_state *state, const char *name);

/* paint.c */
void paint_init(tw_context *tw, tw_grid_state *state);

/* Subscribes ahead of the models, which must find the grid up to date. */
static inline void subscribe_first(tw_context *tw, const tw_grid_state *state, const char *event,
                                   const char *name, tw_event_fn *handler)
{
    const tw_subscriber_desc *desc = TW_DESC(tw_subscriber_desc, .event = event, .handler = handler,
                                             .name = name, .priority = INT32_MIN);

    tw_gather(tw, state->subscriptions, tw_register_subscriber(tw, desc));
}
