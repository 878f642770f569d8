/* The duel's components, and what its files share. config/duel.json gives the values. */
#ifndef DUEL_H
#define DUEL_H

#include <tickwell/plugins/draw.h>
#include <tickwell/plugins/net.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/sound.h>

/* All that the simulation knows of a player. */
typedef struct {
    int8_t turn; /* from -100 (left) to 100 */
    bool thrust, fire, launch, start, pause;
} Helm;

/* A singleton, with an element for each player's number. */
typedef struct {
    int32_t goal; /* the score that wins */
    int32_t score[TW_MAX_PLAYERS];
    int32_t respawn[TW_MAX_PLAYERS]; /* steps until the next ship */
} Match;

/* What can be hit. */
typedef struct {
    float radius;
    int32_t health;
    int32_t hit_by; /* a player's number, or TW_NO_PLAYER */
} Body;

typedef struct {
    int32_t player;
    int32_t gun_wait, missile_wait; /* in steps */
} Ship;

/* A bullet or a missile. */
typedef struct {
    float speed;
    int32_t damage;
    int32_t player;
    tw_entity shooter;
} Shot;

typedef struct {
    tw_entity who;
} Target;

typedef struct {
    char piece[16]; /* the prefab that it splits into, if any */
} Rock;

TW_TYPE(Helm, turn, thrust, fire, launch, start, pause);
TW_TYPE(Match, goal, score, respawn);
TW_TYPE(Body, radius, health, hit_by);
TW_TYPE(Ship, player, gun_wait, missile_wait);
TW_TYPE(Shot, speed, damage, player, shooter);
TW_TYPE(Target, who);
TW_TYPE(Rock, piece);
TW_TAG(Blast);

/* The screens. The global entity has one of them, and config/duel.ini says what runs in each. */
TW_TAG(Menu);
TW_TAG(Playing);
TW_TAG(Paused);

typedef struct {
    const tw_net *net;
    const spatial_service *spatial;
    spatial_grid bodies, ships;
    tw_query *rocks;
    bool bot;
} Duel;

TW_OPAQUE_TYPE(Duel);

/* Each registers the systems of its file. */
void add_screens(tw_context *tw);
void add_ships(tw_context *tw);
void add_combat(tw_context *tw);

/* The player's ship, or null. */
tw_entity ship_of(tw_context *tw, int32_t player);

/* What the computer would do at the helm of a live ship. */
Helm autopilot(tw_context *tw, tw_entity ship);

/* <math.h> would give each processor its own last bits, and peers must agree on all of them. */
static inline Velocity towards(float angle, float speed)
{
    return (Velocity){speed * tw_math_cosf(angle), speed * tw_math_sinf(angle)};
}

static inline float bearing(Position from, Position to)
{
    return tw_math_atan2f(to.y - from.y, to.x - from.x);
}

/* Null if the prefab is missing or memory has run out. The run has then failed. */
static inline tw_entity place(tw_context *tw, const char *prefab, Position at, Velocity velocity)
{
    const tw_entity entity = tw_instantiate(tw, prefab);

    tw_set(tw, entity, Position, &at);
    tw_set(tw, entity, Velocity, &velocity);
    return entity;
}

#endif
