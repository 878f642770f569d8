/* The scenes that a world has loaded, and the prefabs that they put in force. */
#pragma once
#include "world/world.h"

#include <tickwell/scenes.h>

/* Loads the files of tw_add_start_scene, in order, without submitting. Called once the queries are
 * resolved. A bad file is logged, and fails the run. */
tw_status scenes_load_at_start(tw_world *world);

/* Appends the loaded scenes and their prefabs to `out`, in a form that does not depend on ids,
 * layouts or addresses. False without memory. */
bool scenes_save(const tw_world *world, byte_array *out);

/* Replaces them with what scenes_save wrote. Damaged bytes give TW_BAD_INPUT; after any failure
 * nothing has changed. It looks at no entity or type, so it may come at any point of a restore. */
tw_status scenes_restore(tw_world *world, const char *bytes, size_t size, struct error *error);
