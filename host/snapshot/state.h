/* What the files behind snapshot/snapshot.h share. */
#pragma once
#include "change/saved_changes.h"
#include "snapshot/snapshot.h"

/* The named section with the settings that decide how a saved world goes on. */
#define SETTINGS_SECTION "settings"

struct tw_snapshot {
    tw_world *world;
    owner_id owner;
    enum purpose purpose;
    byte_array bytes; /* with an envelope if FOR_FILE; none if it is empty */
    copies_array copies;
    char *source;   /* the file that it came from, or null */
    size_t waiting; /* requests that wait for the end of the tick */
    bool abandoned; /* it is freed when the last of them is done */
};

/* The listed fields that a plugin's state will get. */
struct incoming_state {
    const tw_context *plugin;
    size_t offset; /* of a whole value in `state_values` */
};

/* Attached to a world by its first snapshot. */
struct snapshots {
    ARRAY(tw_snapshot *) all;
    bool working; /* a take or a restore is under way, so a caller can only be one of its hooks */
    uint64_t restores;
    tw_snapshot *start;
    uint32_t start_flags;
    struct saver saver;
    struct loader loader;
    struct incoming_store store;
    struct saved_changes changes;
    ARRAY(struct incoming_state) states;
    byte_array state_values;
};

/* Null if the world has never had a snapshot. */
struct snapshots *snapshots_of(const tw_world *world);

/* Reads from the start of the contents, which is the number of steps. It must not be empty. */
struct reader snapshot_reader(const tw_snapshot *snapshot, struct error *error);
