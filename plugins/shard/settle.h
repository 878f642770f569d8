/* The hand-over, after which each entity and message is on its rank and each ghost is up to date.
 */
#pragma once
#include "state.h"

/* For all ranks. It also lets a wish to quit reach them all. */
bool settle(struct shard *shard);

/* The concerns of enum concern that this rank has as things stand. */
uint64_t settle_concerns(const struct shard *shard);
