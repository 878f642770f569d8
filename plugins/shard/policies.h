/* The policies of links, which act at the same point on any number of ranks. */
#pragma once
#include "state.h"

/* For all ranks, when nothing is left to hand over: applies them, and submits. False if no rank has
 * had anything to do, or on failure. */
bool policies_apply(struct shard *shard);
