/* The scenes of the start, of which each rank has read only a share. */
#pragma once
#include "state.h"

/* For all ranks, before any start hook: hands their entities over. */
bool scenes_hand_over(struct shard *shard);
