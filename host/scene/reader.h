/* Turning a parsed scene into a plan, checking all of it. */
#pragma once
#include "reflect/json_lines.h"
#include "scene/plan.h"

/* The plan's text points into the document's tree. The world gains only the scene's new tags, also
 * on failure. That is TW_NO_MEMORY, or TW_BAD_INPUT with the file, the line and the JSON path. */
tw_status scene_read(tw_world *world, struct json_document *document, struct scene_plan *plan,
                     struct error *error);
