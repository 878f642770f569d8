/* The life of a ghost. One that is out of sight but still referred to keeps just its id. Each rank
 * always knows who owns each of its ghosts, so a message never has to be passed on. */
#pragma once
#include "state.h"

/* For all ranks: asks the owners which of the ghosts' originals are about to move, or are dead or
 * doomed, and queues the destroys of the latter. The second also submits. */
bool ghosts_doom_dead(struct shard *shard);
bool ghosts_bury_dead(struct shard *shard);

/* For all ranks, after the rounds: the entities of this rank whose ghosts have values, wherever
 * they are now. They need not be roots. */
route_list ghosts_ask_to_keep(struct shard *shard);

/* For all ranks, after a load: finds the owners of the ghosts that have none. */
bool ghosts_find_owners(struct shard *shard);

/* After a round's arrivals, one that is on every rank would be here. So its ghost means that this
 * rank alone has destroyed its copy: this destroys the ghost, and any children that have come. */
bool ghosts_bury_strays(struct shard *shard);

/* Strips or destroys those that were not just mirrored, and drops the contacts that nobody needs.
 * Those of newborns stay until the `last` sweep of a hand-over. */
bool ghosts_sweep(struct shard *shard, bool last);
