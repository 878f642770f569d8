#pragma once
#include "state.h"

/* For all ranks: fails the run on one whose plugins, layouts or settings are not those of rank 0,
 * and if a plugin is loaded that cannot work across ranks. */
bool check_agreement(struct shard *shard);
