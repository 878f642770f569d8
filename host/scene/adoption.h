/* Joining a scene that came from a snapshot to its file again. */
#pragma once
#include "scene/scenes.h"

/* If the file can be read and is that scene's: queues its local entities, which no snapshot has,
 * and in a reloadable world notes it for edits. `*names_local` says whether this file or an earlier
 * one, whose prefabs it may use, names their tag. False without memory. */
bool scene_adopt_file(tw_world *world, const struct scene_source *source, uint64_t scene,
                      bool *names_local);
