/* The hand-over, after which each entity and message is on its rank and each ghost is up to date.
 */
#pragma once
#include "state.h"

/* For all ranks. It also lets a wish to quit reach them all. */
bool settle(struct shard *shard);

/* The same between two systems. With `keeps_owners` only newborns change their rank, so that
 * what the step has posted so far still finds its targets. */
bool settle_amid_step(struct shard *shard, bool keeps_owners);

/* The concerns of enum concern that this rank has as things stand. */
uint64_t settle_concerns(const struct shard *shard);
