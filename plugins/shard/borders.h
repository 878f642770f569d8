/* Which trees lie beyond this rank's region or near its edge, and where the edges are. */
#pragma once
#include "meeting.h"

/* For all ranks: reads the bounds, and moves the cuts if it is time and the load is uneven. */
bool borders_adjust(struct shard *shard, struct minutes minutes);

/* Lists up to `most` trees whose root lies in another region. If there are fewer, it also leaves
 * the shard's `outskirts` complete. */
route_list borders_crossed(struct shard *shard, size_t most);

/* Lists the trees that have a member in another region's halo, or in `wanted`.
 * It starts from the outskirts, so it must follow a complete borders_crossed. */
route_list borders_approached(struct shard *shard, const route_list *wanted);
