/* The world and the components that the scene tests share. */
#ifndef TESTS_SCENES_H
#define TESTS_SCENES_H

#include "support/log.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/embed.h>

typedef struct Position {
    float x, y;
} Position;
TW_TYPE(Position, x, y);

typedef struct Body {
    struct {
        float x, y;
    } pos;
    double mass;
    int16_t sides[3];
    bool solid;
    char label[8];
} Body;
static const Body default_body = {.mass = 1.5, .sides = {1, 2, 3}, .label = "body"};
TW_TYPE_DEFAULTS(Body, default_body, pos.x, mass, pos.y, sides, solid, label);

typedef struct Numbers {
    int64_t big;
    uint64_t huge;
    uint8_t small;
} Numbers;
TW_TYPE(Numbers, big, huge, small);

typedef struct Link {
    tw_entity target;
    tw_entity spares[2];
} Link;
TW_TYPE(Link, target, spares);

/* A buffer. */
typedef struct Stop {
    int wait;
    tw_entity at;
} Stop;
static const Stop default_stop = {.wait = 7};
TW_TYPE_DEFAULTS(Stop, default_stop, wait, at);

/* Named for how they are registered. */
typedef struct Level {
    int value;
} Level;
TW_TYPE_AS(Switched, Level, value);
TW_TYPE_AS(Cleanup, Level, value);
TW_TYPE_AS(Transient, Level, value);
TW_TYPE_AS(Singleton, Level, value);

/* Both own `block`; only the first has a copy hook. */
typedef struct Holder {
    int value;
    int *block;
} Holder;
TW_TYPE_AS(Copied, Holder, value);
TW_TYPE_AS(Unique, Holder, value);

TW_TAG(Fed);
TW_TAG(Hungry);
TW_TAG(BigFish);

extern tw_world *world;
extern tw_context *tw;
extern int copies_allowed; /* before the copy hook fails */
extern int blocks_held;

/* Replaces the world with one that has the components and has not started; or that has. */
void new_world(void);
void start_world(void);
TCase *scene_case(const char *name);

/* In JSON that these take, and in the text that they compare with, ' stands for ". */
const char *quoted(const char *text);
tw_status try_load(const char *json, tw_scene *scene);
/* Loads and submits. */
tw_scene load(const char *json);
void submit(void);

tw_entity named(const char *name);
/* The world as a scene, which lasts until the next call. */
const char *dump(void);
/* Dumps the world, and loads the dump into a new one. */
void reload_from_dump(void);
int occurrences(const char *text, const char *part);

#define assert_ok(call) ck_assert_msg((call) == TW_OK, "%s", tw_error(tw))
#define assert_same(a, b) ck_assert(tw_same(a, b))

TCase *loading_case(void);
TCase *refusals_case(void);
TCase *lines_case(void);
TCase *prefabs_case(void);
TCase *trees_case(void);
TCase *dumps_case(void);
TCase *fields_case(void);
TCase *snapshots_case(void);

#endif
