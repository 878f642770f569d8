/* Keeping track of who is who: the newborn, and which entities are on every rank. */
#pragma once
#include "state.h"

/* The contact of a live entity, which is made if it has none. Null on failure. */
struct contact *identity_contact(struct shard *shard, tw_entity entity);

/* Submits, and lets posts arrive while their targets are here. But they are not to come early in a
 * step just because a system has submitted, unless their targets may then change their rank. */
bool identity_deliver_posts(struct shard *shard);

/* Subscribes the observers of those that get an id, or die with one. `with_existing` has all that
 * are there count as newborns. */
tw_subscription identity_observe(const struct shard *shard, bool with_existing);

/* Has it count as a newborn, of which other ranks may have copies. */
bool identity_note_birth(struct shard *shard, tw_entity entity);

/* For all ranks: gives an id to each entity that has none, and sets the tag tw_everywhere. Appends
 * those that have got the tag, and that the other ranks may therefore lack, parents first. */
bool identity_update(struct shard *shard, entity_list *for_all);
