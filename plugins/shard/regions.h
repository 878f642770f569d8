/* Space, cut in two again and again until each rank has a rectangle. The outer ones are endless. */
#pragma once
#include "list.h"

#include <tickwell/plugins/shard.h>

struct cut {
    float at; /* what lies before it goes to the lower ranks */
    uint32_t axis;
};

struct regions {
    uint32_t count;
    struct cut *cuts; /* at N, the one between ranks N - 1 and N, with all those beside them */
    Position period;
    float halo;
};

typedef LIST(uint32_t) rank_list;

uint32_t regions_owner(const struct regions *regions, Position place);

/* Appends the ranks whose regions are within the halo of a place, some perhaps twice. */
void regions_near(const struct regions *regions, Position place, struct run *run, rank_list *ranks);
/* The same for a rank's whole region. */
void regions_around(const struct regions *regions, uint32_t rank, struct run *run,
                    rank_list *ranks);

tw_shard_region regions_of(const struct regions *regions, uint32_t rank);

/* The part of a rank's region that is in no other's halo. */
tw_shard_region regions_interior(const struct regions *regions, uint32_t rank);

/* Moves the cuts so that each region has as many of the finite `samples`, which it reorders. */
void regions_balance(struct regions *regions, Position *samples, size_t count);
