/* The hand-over, after which each entity and message is on its rank and each ghost is up to date.
 */
#pragma once
#include "state.h"

TW_SIGNAL(tw_shard_before_handlers, TW_SHARD_BEFORE_HANDLERS);

/* For all ranks. It also applies the policies of links, and lets a wish to quit reach all ranks. */
bool settle(struct shard *shard);

/* A start, a save and a summary leave the policies to the next step, so that their observers draw
 * the same numbers whether or not the run was saved there. */
bool settle_without_policies(struct shard *shard);

/* When there is nothing else to hand over: only if a policy acts does a hand-over follow. */
bool settle_policies(struct shard *shard);

/* As settle, between two systems. With `keeps_owners` only newborns change their rank, so that
 * what the step has posted so far still finds its targets. */
bool settle_amid_step(struct shard *shard, bool keeps_owners);

/* As a step begins, right after a hand-over or in place of one: lets what lists the ghosts, such as
 * a grid, be built again. */
void settle_show_ghosts(struct shard *shard);

/* The concerns of enum concern that this rank has as things stand. */
uint64_t settle_concerns(const struct shard *shard);
