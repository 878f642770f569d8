/* What the command does otherwise for a world that has the plugin `shard`. */
#pragma once
#include "cli/arguments.h"

#include <tickwell/plugins/shard.h>

/* Null if the world lacks the plugin. */
const tw_shard *sharded_service(tw_context *tw);

/* For a checked world: refuses what does not work across ranks, and completes a --load. */
enum exit_status sharded_prepare(const struct arguments *arguments, tw_context *tw, size_t index);

/* As tw_save_snapshot, for a world with or without the plugin. */
tw_status sharded_save(tw_context *tw, const char *path);
