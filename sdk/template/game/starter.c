/* Shoot the raiders before one of them lands. */
#include "starter.h"

#include <stdio.h>
#include <tickwell/plugins/spatial.h>

static const float GROUND = 8, RAIDER_RADIUS = 0.8F;

typedef struct {
    const spatial_service *spatial;
    spatial_grid raiders;
    tw_query *all_raiders;
} State;

TW_OPAQUE_TYPE(State);

/* The only system that knows of keys, so a recording replays without them. */
static void read_controls(tw_context *tw, const tw_batch *batch)
{
    const Controls controls = {
        .steer = tw_action(tw, "right").amount - tw_action(tw, "left").amount,
        .fire = tw_action(tw, "fire").down,
        .start = tw_action(tw, "start").down,
    };

    tw_input(tw, batch->entities[0], Controls, &controls);
}

static void start(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (!tw_singleton(tw, Controls)->start)
        return;
    tw_destroy_all(tw, tw_state(tw, State)->all_raiders);
    tw_edit_singleton(tw, Score)->points = 0;
    tw_add_tag(tw, tw_global(tw), Playing);
}

static void fly(tw_context *tw, const tw_batch *batch)
{
    const Controls *controls = tw_singleton(tw, Controls);
    Ship *ship = tw_write(batch, Ship);
    Velocity *velocity = tw_write(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        velocity[i].x = controls->steer * ship[i].speed;
        if (ship[i].wait > 0) {
            ship[i].wait--;
        } else if (controls->fire) {
            ship[i].wait = ship[i].reload;
            tw_set(tw, tw_instantiate(tw, "bullet"), Position, tw_get(tw, ship[i].gun, Position));
        }
    }
}

/* Searches the whole way that each bullet is about to go, so that none passes through a raider. */
static void hit(tw_context *tw, const tw_batch *batch)
{
    const State *state = tw_state(tw, State);
    const Position *at = tw_read(batch, Position);
    const Velocity *velocity = tw_read(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        const Position to = {at[i].x + velocity[i].x * batch->dt,
                             at[i].y + velocity[i].y * batch->dt};
        const tw_spatial_path path = {at[i], to, RAIDER_RADIUS};
        tw_spatial_hit first;

        if (state->spatial->sweep(tw, state->spatial, state->raiders, path, NULL, &first, 1) &&
            tw_destroy(tw, first.point.entity)) {
            tw_destroy(tw, batch->entities[i]);
            tw_set(tw, tw_instantiate(tw, "blast"), Position, &first.point.position);
            tw_edit_singleton(tw, Score)->points++;
        }
    }
}

static void land(tw_context *tw, const tw_batch *batch)
{
    const Position *at = tw_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        if (at[i].y > GROUND)
            tw_add_tag(tw, tw_global(tw), Menu);
    }
}

/* The banner is a local entity: it belongs to the screen, and not to the simulation. */
static void show_score(tw_context *tw, const tw_batch *batch)
{
    tw_text *banner = tw_edit(tw, tw_find(tw, "banner"), tw_text);

    if (banner)
        snprintf(banner->text, sizeof banner->text, "Score %d\n%s", tw_read(batch, Score)->points,
                 tw_batch_has(batch, Menu) ? "Return starts, arrows steer, space fires" : "");
}

static tw_status init(tw_context *tw)
{
    State *state = tw_state(tw, State);

    tw_component_with(tw, Controls, TW_SINGLETON);
    tw_component_with(tw, Score, TW_SINGLETON);
    tw_component(tw, Ship);
    tw_component(tw, Bullet);
    tw_component(tw, Raider);
    tw_partition(tw, "Menu, Playing");

    tw_bind(tw, "left", "left, a, pad left stick left");
    tw_bind(tw, "right", "right, d, pad left stick right");
    tw_bind(tw, "fire", "space, pad a");
    tw_bind(tw, "start", "return, pad start");

    state->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    if (!state->spatial)
        return TW_FAILED;
    state->raiders = state->spatial->open(tw, state->spatial, "Raider", 2);
    state->all_raiders = tw_query_new(tw, "Raider");

    tw_system(tw, "read_controls", TW_INPUT, "Controls", read_controls);
    tw_system(tw, "start", TW_FIXED, NULL, start);
    tw_system(tw, "fly", TW_FIXED, "mut Ship, mut Velocity", fly);
    tw_system(tw, "hit", TW_FIXED, "Bullet, Position, Velocity", hit);
    tw_system(tw, "land", TW_FIXED, "Raider, Position", land);
    return tw_system(tw, "show_score", TW_UPDATE, "Score", show_score);
}

static void shut_down(tw_context *tw)
{
    const State *state = tw_state(tw, State);

    state->spatial->close(tw, state->spatial, state->raiders);
}

TW_PLUGIN_NEEDS("starter", "0.1", State, init, shut_down, "spatial");
