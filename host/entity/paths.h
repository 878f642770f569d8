/* Finding entities by the names of their ancestors. Children that are still queued count. */
#pragma once
#include "change/changes.h"

/* The descendant of `entity` that names with slashes between them lead to, or null. */
tw_entity path_follow(const struct changes *changes, tw_entity entity, const char *path);

/* Fills an empty hierarchy with the store's as it will be once the queued changes of parent are
 * applied. False without memory; its array is the caller's to free either way. */
bool hierarchy_foresee(struct hierarchy *hierarchy, const struct changes *changes, bool local);
