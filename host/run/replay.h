/* A recording that is set for a world to replay. */
#pragma once
#include "format/recording.h"
#include "world/snapshot.h"

struct replay {
    struct recording recording;
    char *path;
};

/* Null if none was set. */
const struct replay *replay_of(const tw_world *world);

/* One of its snapshots, for snapshot_free. Null with the reason in `error`. */
tw_snapshot *replay_snapshot(const struct replay *replay, const struct recorded_part *part,
                             tw_world *world, struct error *error);
