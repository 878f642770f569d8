/* A ghost shows its original as of the last hand-over. Reading a component of one after its owner
 * may have written that gives another result than on one rank, so it fails the run. */
#pragma once
#include "meeting.h"

/* For all ranks, as a hand-over begins. It has their first meeting, and gives the minutes. */
struct minutes freshness_check(struct shard *shard);

/* Starts afresh. Returns whether anything was written, so that other ranks' ghosts may be behind.
 */
bool freshness_reset(struct shard *shard);
