/* The whole world at once: its checksum, and saving and loading it. Each is for all ranks, and none
 * gives a rank much more than its share to hold. */
#pragma once
#include "state.h"

bool world_summarize(struct shard *shard, tw_shard_summary *summary);
bool world_save(struct shard *shard, const char *path);
bool world_load(struct shard *shard, const char *path, uint32_t flags);

/* Refuses, ahead of a long run, a path that is no place for a save. */
bool world_check_save(struct shard *shard, const char *path);
