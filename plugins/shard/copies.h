/* Finding the entities that every rank has made, without a contact for each that it has. */
#pragma once
#include "state.h"

/* For all ranks, after a start that was shared out: of the entities that are there, has those
 * count as newborns whose ids are on every rank, so that they become one. */
bool copies_note(struct shard *shard);
