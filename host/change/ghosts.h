/* Ghosts are read-only, but for the plugins that keep them. */
#pragma once
#include "change/changes.h"

#define GHOST_IS_READ_ONLY                                                                      \
    "entity %u:%u is a ghost, a read-only copy of one that lives elsewhere; send it a message " \
    "with tw_shard_send"

static inline bool ghosts_forbid(const struct store *store, const struct author *author,
                                 tw_entity entity)
{
    return store_is_ghost(store, entity) && !store_is_ghost_keeper(store, author);
}

/* For a world that has the tag: refuses the first queued command that would change a ghost, and
 * notes that the others have changed the world. */
tw_status ghosts_check_commands(const struct changes *changes, struct error *error);
