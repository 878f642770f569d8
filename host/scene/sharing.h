/* A start that several processes share: which entities of a scene this one makes, and their ids. */
#pragma once
#include "scene/scenes.h"

/* What tw_share_start was given; all zeroes if it was not called. */
struct share {
    uint32_t part, parts;
};

struct share sharing_of(const tw_world *world);

/* Cuts the count of each entry down to its portion. One that others make stays, if a reference can
 * lead to it. */
void sharing_trim(const struct scene_plan *plan, const struct store *store);

/* The same for a plan that is to be spawned: also makes ghosts of those, and makes room for ids.
 * False without memory. */
bool sharing_prepare(const struct scene_plan *plan, const struct store *store);

/* Once it is spawned, as the newest scene. */
void sharing_give_ids(const tw_world *world, const struct scene_plan *plan);
