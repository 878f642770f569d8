/* Ships: who gets one, how it flies, and its weapons. */
#include "duel.h"

#include <math.h>

static const float TURN_RATE = 4, THRUST = 22, DRAG = 0.9F, GUN_RANGE = 16;
enum { GUN_STEPS = 14, MISSILE_STEPS = 180, RESPAWN_STEPS = 90 };

static const tw_colour COLOURS[TW_MAX_PLAYERS] = {
    {90, 200, 255, 255},  {255, 150, 70, 255},  {130, 235, 120, 255}, {245, 120, 220, 255},
    {250, 230, 100, 255}, {170, 140, 255, 255}, {255, 100, 100, 255}, {235, 235, 235, 255}};

tw_entity ship_of(tw_context *tw, int32_t player)
{
    const tw_entity *ships = tw_lookup(tw, Ship, player, &player, NULL);

    return ships ? ships[0] : tw_null();
}

/* The nearest other thing in a grid. Its entity is null if there is none in range. */
static spatial_point nearest(tw_context *tw, spatial_grid grid, tw_entity self, float range)
{
    const spatial_service *spatial = tw_state(tw, Duel)->spatial;
    const spatial_circle around = {*tw_get(tw, self, Position), range};
    tw_spatial_hit hit = {0};

    spatial->nearest_k(tw, spatial, grid, around, &(tw_spatial_filter){.except = self}, &hit, 1);
    return hit.point;
}

/* Flies at the nearest enemy, a little to one side, so that it circles and does not ram. */
Helm autopilot(tw_context *tw, tw_entity ship)
{
    const Position at = *tw_get(tw, ship, Position);
    const Position enemy = nearest(tw, tw_state(tw, Duel)->ships, ship, INFINITY).position;
    const bool is_close = spatial_distance_squared(at, enemy) < GUN_RANGE * GUN_RANGE;
    const float course = bearing(at, enemy) + (is_close ? 1.1F : 0);
    const float off = remainderf(course - tw_get(tw, ship, Sprite)->angle, 2 * (float)M_PI);

    return (Helm){.turn = (int8_t)(off > 0.1F    ? 100
                                   : off < -0.1F ? -100
                                                 : 0),
                  .thrust = fabsf(off) < 1,
                  .fire = true,
                  .launch = is_close};
}

/* Players 0 and 1 always have a ship, which the computer flies while nobody else does. */
static void crew(tw_context *tw, const tw_batch *batch)
{
    Match *match = tw_write(batch, Match);

    for (int32_t player = 0; player < TW_MAX_PLAYERS; player++) {
        const tw_entity ship = ship_of(tw, player);
        const bool is_in = player < 2 || tw_net_is_playing(tw, tw_state(tw, Duel)->net, player);

        if (!is_in && tw_alive(tw, ship))
            tw_destroy(tw, ship);
        if (!is_in || tw_alive(tw, ship) || match->respawn[player]-- > 0)
            continue;

        const int32_t row = player / 2;
        const Position berth = {player % 2 ? 14 : -14, 8 * (float)row - 12};
        const tw_entity fresh = place(tw, "ship", berth, (Velocity){0, 0});

        if (tw_is_null(fresh))
            return;
        tw_edit(tw, fresh, Ship)->player = player;
        tw_edit(tw, fresh, Sprite)->tint = COLOURS[player];
        tw_edit(tw, fresh, Sprite)->angle = bearing(berth, (Position){0, 0});
        match->respawn[player] = RESPAWN_STEPS;
    }
}

static tw_entity shoot(tw_context *tw, const char *prefab, tw_entity ship, float angle)
{
    const tw_entity entity = place(tw, prefab, *tw_get(tw, ship, Position), (Velocity){0, 0});
    Shot *shot = tw_edit(tw, entity, Shot);

    if (!shot)
        return entity;
    shot->shooter = ship;
    shot->player = tw_get(tw, ship, Ship)->player;
    tw_set(tw, entity, Velocity, (Velocity[]){towards(angle, shot->speed)});
    return entity;
}

/* The turret follows the nearest body by itself; missiles go for the nearest ship. */
static void use_weapons(tw_context *tw, tw_entity entity, Ship *ship, Helm helm)
{
    const Duel *duel = tw_state(tw, Duel);
    const Position at = *tw_get(tw, entity, Position);
    const float heading = tw_get(tw, entity, Sprite)->angle;
    const spatial_point mark = nearest(tw, duel->bodies, entity, GUN_RANGE);
    Sprite *turret = tw_edit(tw, tw_find_child(tw, entity, "turret"), Sprite);

    turret->angle = tw_is_null(mark.entity) ? heading : bearing(at, mark.position);
    ship->gun_wait -= ship->gun_wait > 0;
    ship->missile_wait -= ship->missile_wait > 0;
    if (helm.fire && ship->gun_wait == 0) {
        ship->gun_wait = GUN_STEPS;
        shoot(tw, "bullet", entity, turret->angle);
        tw_play_sound(tw, "shot.wav", 0.3F, at.x / 32);
    }
    if (helm.launch && ship->missile_wait == 0) {
        const Target target = {nearest(tw, duel->ships, entity, INFINITY).entity};

        ship->missile_wait = MISSILE_STEPS;
        tw_set(tw, shoot(tw, "missile", entity, heading), Target, &target);
        tw_play_sound(tw, "launch.wav", 0.6F, at.x / 32);
    }
}

static void fly(tw_context *tw, const tw_batch *batch)
{
    const tw_net *net = tw_state(tw, Duel)->net;
    Ship *ship = tw_write(batch, Ship);
    Sprite *sprite = tw_write(batch, Sprite);
    Velocity *velocity = tw_write(batch, Velocity);
    tw_animation *flame = tw_write(batch, tw_animation);

    for (size_t i = 0; i < batch->count; i++) {
        const Helm helm = tw_net_is_playing(tw, net, ship[i].player)
                              ? *tw_net_input(tw, net, ship[i].player, Helm)
                              : autopilot(tw, batch->entities[i]);
        const float turn = fmaxf(-1, fminf(1, (float)helm.turn / 100));
        const Velocity push = towards(sprite[i].angle, helm.thrust ? THRUST : 0);

        sprite[i].angle += turn * TURN_RATE * batch->dt;
        velocity[i].x += (push.x - DRAG * velocity[i].x) * batch->dt;
        velocity[i].y += (push.y - DRAG * velocity[i].y) * batch->dt;
        flame[i].frames = helm.thrust ? 3 : 1;
        use_weapons(tw, batch->entities[i], &ship[i], helm);
    }
}

void add_ships(tw_context *tw)
{
    tw_system(tw, "crew", TW_FIXED, "mut Match", crew);
    tw_system(tw, "fly", TW_FIXED, "mut Ship, mut Sprite, mut Velocity, mut tw_animation", fly);
}
