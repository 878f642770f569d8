/* Turning a parsed scene into a plan, checking all of it. */
#pragma once
#include "world/scene_plan.h"

#include <jansson.h>

/* The plan's text points into `root`. The world gains only the scene's new tags, also on failure,
 * when `error` starts with the JSON path. `source` is for warnings. */
tw_status scene_read(tw_world *world, const char *source, json_t *root, struct scene_plan *plan,
                     struct error *error);
