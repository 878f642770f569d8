/* Turns what a world does into the parts of a recording, in a file or in memory. After a rewind it
 * takes back the steps that are run again, so that the recording holds only what stood. */
#pragma once
#include "io/output.h"
#include "loop/probes.h"
#include "replay/recording.h"
#include "snapshot/checksum.h"

/* Enough of a world between ticks to tell that something has changed it. */
struct fingerprint {
    uint64_t checksum;
    uint64_t restores;
    uint64_t switches;
    uint64_t queued;
    uint64_t posts;
};

/* What the next part depends on. */
struct position {
    uint64_t chain;
    uint64_t checksum;    /* the last that was written */
    uint64_t age;         /* of the last snapshot */
    uint64_t periodic_at; /* the offset of the last periodic one, or zero */
};

/* The recording as it was at the start of a kept step. */
struct mark {
    uint64_t step;
    uint32_t earlier_in_tick;
    uint64_t checksum;
    uint64_t offset;
    struct position position;
    byte_array items;
};

struct recorder {
    tw_world *world;
    struct output *output; /* null if the parts stay in memory */
    struct error error;
    struct writer out; /* over `parts` */
    byte_array parts;
    uint64_t parts_at; /* their offset: what came before has been written or forgotten */
    byte_array items;  /* since the last step or tick ended */
    byte_array names;  /* the body of the last names part */
    uint64_t names_at;
    byte_array next_names;
    struct position position;
    checksum_parts shares;
    struct fingerprint expected;
    QUEUE(struct mark) marks; /* of consecutive steps */
    uint32_t skipped;         /* the steps of this tick that came before the rewind's first */
    bool follows_rewind;      /* or else a snapshot will */
    bool has_begun;
    bool is_paused;
    bool was_changed;
    bool was_reloaded;
};

/* For a zeroed recorder, which takes over `output`. Stop it whatever the result. */
tw_status recorder_start(struct recorder *recorder, tw_world *world, struct output *output);
/* Leaves it zeroed. */
void recorder_stop(struct recorder *recorder);

/* Between ticks: adds a snapshot if the world is not as the recording has it. */
void recorder_catch_up(struct recorder *recorder);
tw_status recorder_flush(struct recorder *recorder);

/* An attachment's drop_owner, for one that starts with a recorder. */
void recorder_note_reload(void *recorder, owner_id owner);
