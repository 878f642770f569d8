/* Keeping track of who is who: the newborn, and which entities are on every rank. */
#pragma once
#include "state.h"

/* The contact of a live entity, which is made if it has none. Null on failure. */
struct contact *identity_contact(struct shard *shard, tw_entity entity);

/* An observer of those that get an id, or die with one. */
void identity_note_births(tw_context *tw, const tw_batch *batch);
void identity_note_deaths(tw_context *tw, const tw_batch *batch);

/* For all ranks: gives an id to each entity that has none, and sets the tag tw_everywhere. Appends
 * those that have got the tag, and that the other ranks may therefore lack, parents first. */
bool identity_update(struct shard *shard, entity_list *for_all);
