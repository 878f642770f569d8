/* The rules of watched values, indexes, links, ghosts and groups, written the plain and slow way.
 * It never calls the library. Things are numbered in order of creation, the local ones from
 * FIRST_LOCAL on. */
#ifndef TESTS_MODEL_RELATIONS_REFERENCE_H
#define TESTS_MODEL_RELATIONS_REFERENCE_H

#include <tickwell.h>

/* An AIM's value is the number of a thing or NO_THING, and so is each item of a BAG. */
typedef enum { HEALTH, CELL, AIM, BAG, GHOST_TAG, PARTS } part;
enum { FIGHT, CARE, GROUPS };
enum { NO_THING = -1, FIRST_LOCAL = 44, MOST_THINGS = 64, BAG_SIZE = 4, VALUES = 4 };

typedef struct {
    bool has[PARTS];
    bool is_off; /* its health */
    int values[BAG];
    int items[BAG_SIZE];
    int item_count;
} holdings;

typedef struct {
    tw_entity handle;
    bool is_alive, is_submitted, is_doomed;
    int parent;
    holdings now;
    holdings submitted; /* what look-ups go by, and what observers count changes from */
    int compared;       /* its health at the last comparison */
    bool is_unseen;     /* by the system with `modified Health` */
    /* One queued command for each part. */
    enum { NO_COMMAND, GIVE, TAKE } commands[PARTS];
    int given[PARTS];
} thing;

typedef struct {
    thing things[MOST_THINGS];
    int count, local_count;
    tw_link_policy aim_policy, bag_policy;
    bool are_policies_held; /* those of the simulation, until they are asked for */
    bool is_group_off[GROUPS];
    bool is_fight_conditional; /* on a thing that has a bag and aims at health */
} relations;

/* What the observer of TW_MODIFIED adds to its digest for one row. */
uint64_t modification(int who, int old, int present, bool is_ghost);

/* Runs the systems. Returns a bit for each thing that those with `modified Health` are shown. */
uint64_t relations_step(relations *world);
/* Returns the digest that the observer should have made. */
uint64_t relations_submit(relations *world);

/* Takes all but the local things back to `saved`. */
void relations_restore(relations *world, const relations *saved);

/* Whether a look-up of `key` in the part finds the thing. */
bool relations_finds(const relations *world, int who, part where, int key);
/* Whether a via term finds health on `target`. */
bool relations_reach(const relations *world, int target);

#endif
