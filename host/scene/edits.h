/* Applying the edits of a scene's file to the running world. */
#pragma once
#include "scene/files.h"

/* Between ticks: replaces the scene's prefabs, and writes the values that were edited in its
 * entries. `outcome` says what was done, or why nothing was. */
tw_status scene_edits_apply(tw_world *world, struct scene_file *file, struct error *outcome);
