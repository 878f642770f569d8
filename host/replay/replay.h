/* A recording that is set for a world to replay. */
#pragma once
#include "replay/recording.h"
#include "snapshot/snapshot.h"

struct replay {
    struct recording recording;
    /* Of the world as the first snapshot left it; zero before that, and once a replay has begun. */
    uint64_t loaded_digest;
};

/* Null if none was set. */
struct replay *replay_of(const tw_world *world);

/* A digest of all that a snapshot of the world would hold; zero if none can be taken. */
uint64_t replay_digest(tw_world *world);

/* One of its snapshots, for snapshot_free. Null with the reason in `error`. */
tw_snapshot *replay_snapshot(const struct replay *replay, const struct recorded_part *part,
                             tw_world *world, struct error *error);
