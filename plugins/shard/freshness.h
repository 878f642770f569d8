/* A ghost is behind its original from the moment that the owner writes, until it is brought up to
 * date. A read in between could give another result on another number of ranks. */
#pragma once
#include "meeting.h"

/* So that what has been read until now counts as earlier than what the hand-over submits. */
void freshness_before_hand_over(struct shard *shard);

/* For reads that are meant to show the ghosts as the last hand-over has left them. */
void freshness_accept_reads(struct shard *shard);

/* For all ranks: a meeting, and a failure if a ghost has been read that may have been behind. The
 * minutes say what there is to bring up to date, besides the `concerns` of all. */
struct minutes freshness_check(struct shard *shard, enum occasion occasion, uint64_t concerns);

/* The name of a callback that has written since the last hand-over, or null. */
const char *freshness_writer(struct shard *shard);

/* Whether the component has been written, and a ghost can be given its new values in place. */
bool freshness_wants_values(const struct shard *shard, tw_id component);
/* Once the ghosts have them. */
void freshness_note_values(struct shard *shard, tw_id component);

/* Forgets all reads and writes so far. */
void freshness_reset(struct shard *shard);
