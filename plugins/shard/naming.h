/* Ids for the entities that were spawned without one. */
#pragma once
#include "state.h"

/* For all ranks: submits, delivers posts, and gives each such entity its id. */
bool naming_name_all(struct shard *shard);

/* Notes the entities that are there before those of the scenes and of the start hooks, which all
 * ranks have. */
void naming_begin(struct shard *shard);

/* Warns, once in a run, that the entity and some on other ranks have become one. */
void naming_warn_of_merging(struct shard *shard, tw_entity entity, const char *why);
