/* A start that several processes share: which entities of a scene this one makes, and their ids. */
#pragma once
#include "reflect/json_lines.h"
#include "scene/scenes.h"

/* What tw_share_start was given; all zeroes if it was not called. */
struct share {
    uint32_t part, parts;
};

struct share sharing_of(const tw_world *world);

/* Cuts the count of each entry down to its portion. One that others make stays, if a reference can
 * lead to it. */
void sharing_trim(const struct scene_plan *plan, const struct store *store);

/* The same for a plan that is to be spawned: also makes ghosts of those, and makes room for ids. */
tw_status sharing_prepare(tw_world *world, struct json_document *document,
                          const struct scene_plan *plan, struct error *error);

/* Once it is spawned, as the newest scene. An id that the file gives stays. */
void sharing_give_ids(const tw_world *world, const struct scene_plan *plan);
