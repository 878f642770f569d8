/* Missiles that home, shots that hit, and bodies that break. */
#include "duel.h"

#include <math.h>

static const float HOMING = 2.5F, LARGEST_RADIUS = 3;
enum { FEWEST_ROCKS = 5 };

static void home(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);
    const Target *target = tw_read(batch, Target);
    const Shot *shot = tw_read(batch, Shot);
    Velocity *velocity = tw_write(batch, Velocity);

    for (size_t i = 0; i < batch->count; i++) {
        const Position *prey = tw_get(tw, target[i].who, Position);

        if (!prey)
            continue;

        const Position seen = tw_spatial_image(*prey, position[i], *tw_singleton(tw, MotionBounds));
        const Velocity wanted = towards(bearing(position[i], seen), shot[i].speed);

        velocity[i].x += (wanted.x - velocity[i].x) * HOMING * batch->dt;
        velocity[i].y += (wanted.y - velocity[i].y) * HOMING * batch->dt;
    }
}

static float reach(tw_context *tw, const spatial_point *point, void *own_radius)
{
    return tw_get(tw, point->entity, Body)->radius + *(const float *)own_radius;
}

/* The first body that row `i` will touch in this step, however fast it moves; or null. */
static Body *body_in_the_way(const tw_batch *batch, size_t i, float radius, tw_entity except)
{
    tw_context *tw = batch->context;
    const Duel *duel = tw_state(tw, Duel);
    const Position from = tw_read(batch, Position)[i];
    const Velocity velocity = tw_read(batch, Velocity)[i];
    const tw_spatial_path path = {
        from,
        {from.x + velocity.x * batch->dt, from.y + velocity.y * batch->dt},
        radius + LARGEST_RADIUS};
    const tw_spatial_filter filter = {.except = except, .radius_for = reach, .data = &radius};
    tw_spatial_hit hit = {0};

    duel->spatial->sweep(tw, duel->spatial, duel->bodies, path, &filter, &hit, 1);
    return tw_edit(tw, hit.point.entity, Body);
}

static void strike(tw_context *tw, const tw_batch *batch)
{
    const Shot *shot = tw_read(batch, Shot);

    for (size_t i = 0; i < batch->count; i++) {
        Body *victim = body_in_the_way(batch, i, 0.2F, shot[i].shooter);

        if (victim) {
            victim->health -= shot[i].damage;
            victim->hit_by = shot[i].player;
            place(tw, "flash", tw_read(batch, Position)[i], (Velocity){0, 0});
            tw_destroy(tw, batch->entities[i]);
        }
    }
}

/* A ship and what it touches wear each other down. */
static void crash(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Body *body = tw_write(batch, Body);

    for (size_t i = 0; i < batch->count; i++) {
        Body *other = body_in_the_way(batch, i, body[i].radius, batch->entities[i]);

        if (other) {
            other->health--;
            body[i].health--;
        }
    }
}

static void scatter(tw_context *tw, const char *prefab, Position at, int count)
{
    tw_random random = tw_random_stream(tw);

    for (int i = 0; i < count; i++) {
        const float angle = tw_random_range(&random, 0, 2 * (float)M_PI);
        const float speed = tw_random_range(&random, 1.5F, 4);
        Sprite *sprite = tw_edit(tw, place(tw, prefab, at, towards(angle, speed)), Sprite);

        if (sprite)
            sprite->angle = angle;
    }
}

static void explode(tw_context *tw, const tw_batch *batch)
{
    const Position *position = tw_read(batch, Position);
    const Body *body = tw_read(batch, Body);
    const Rock *rock = tw_read(batch, Rock);

    for (size_t i = 0; i < batch->count; i++) {
        if (body[i].health > 0)
            continue;
        if (rock && rock[i].piece[0])
            scatter(tw, rock[i].piece, position[i], 2);
        if (tw_batch_has(batch, Ship) && body[i].hit_by != TW_NO_PLAYER)
            tw_edit_singleton(tw, Match)->score[body[i].hit_by]++;
        place(tw, "blast", position[i], (Velocity){0, 0});
        tw_play_sound(tw, "blast.wav", body[i].radius / 2, position[i].x / 32);
        tw_destroy(tw, batch->entities[i]); /* a turret goes with its ship */
    }
}

static void add_rocks(tw_context *tw, const tw_batch *batch)
{
    const MotionBounds *arena = tw_read(batch, MotionBounds);

    if (tw_count(tw, tw_state(tw, Duel)->rocks) < FEWEST_ROCKS)
        scatter(tw, "large rock", (Position){arena->width / 2, arena->height / 2}, 2);
}

void add_combat(tw_context *tw)
{
    tw_system(tw, "home", TW_FIXED, "Target, Shot, Position, mut Velocity", home);
    tw_system(tw, "strike", TW_FIXED, "Shot, Position, Velocity", strike);
    tw_system(tw, "crash", TW_FIXED, "Ship, mut Body, Position, Velocity", crash);
    tw_system(tw, "explode", TW_FIXED, "Body, Position, ?Rock", explode);
    tw_system(tw, "add_rocks", TW_FIXED, "MotionBounds", add_rocks);
}
