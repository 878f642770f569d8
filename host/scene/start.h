/* The scenes that a world starts with: the files of tw_add_start_scene. */
#pragma once
#include "context/world.h"

/* Loads them in order, without submitting. Called once the queries are resolved. A bad file is
 * logged, and fails the run. */
tw_status scenes_load_at_start(tw_world *world);

/* In its place, when a snapshot has brought the scenes: queues the local entities of those files,
 * and lets edits to them apply. */
void scenes_adopt_at_start(tw_world *world);

/* The path and a hash of a file that several processes have shared. Null past the last. */
const char *scenes_shared_file(const tw_world *world, size_t number, uint64_t *hash);
