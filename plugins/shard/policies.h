/* The policies of links, which act at the same point on any number of ranks. */
#pragma once
#include "state.h"

/* For all ranks, when each knows of all deaths: applies them, but does not submit. False if no rank
 * has had anything to do, or on failure. `turn` counts the calls in a row, from 1. */
bool policies_queue(struct shard *shard, uint32_t turn);

/* For all ranks: submits, spreads the news of deaths and applies them, until that sets off no more.
 */
void policies_exhaust(struct shard *shard);
