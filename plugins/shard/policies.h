/* The policies of links, which act at the same point on any number of ranks. */
#pragma once
#include "state.h"

/* False if the world has no links. It is alike on all ranks. */
bool policies_may_wait(const struct shard *shard);

/* For all ranks, after a hand-over: applies them, and submits. False if no rank has had anything to
 * do, or on failure. */
bool policies_apply(struct shard *shard);
