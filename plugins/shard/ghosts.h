/* The life of a ghost. One that is out of sight but still referred to keeps just its id. Each rank
 * always knows who owns each of its ghosts, so a message never has to be passed on. */
#pragma once
#include "state.h"

/* For all ranks: asks the owners which of the ghosts' originals have died or are about to move. */
bool ghosts_ask_owners(struct shard *shard);

/* For all ranks, after a load: finds the owners of the ghosts that have none. */
bool ghosts_find_owners(struct shard *shard);

/* After a round's arrivals: destroys those whose originals have died. */
bool ghosts_bury(struct shard *shard);

/* Strips or destroys those that were not just mirrored, and drops the contacts that nobody needs.
 * Those of newborns stay until the `last` sweep of a hand-over. */
bool ghosts_sweep(struct shard *shard, bool last);
