/* Which trees lie beyond this rank's region or near its edge, and where the edges are. */
#pragma once
#include "meeting.h"

struct route {
    uint32_t rank;
    tw_entity root;
};

/* In order of rank, with each tree at most once for each. */
typedef LIST(struct route) route_list;

/* For all ranks: reads the bounds, and moves the cuts if it is time and the load is uneven. */
bool borders_adjust(struct shard *shard, struct minutes minutes);

/* Lists up to `most` trees whose root lies in another region. */
route_list borders_crossed(struct shard *shard, size_t most);

/* Lists the trees that have a member in another region's halo. */
route_list borders_approached(struct shard *shard);
