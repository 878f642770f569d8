/* The recent past of a world, for rollback: a snapshot of the start of each kept step, and all that
 * the outside has contributed to the ticks since the oldest of them. */
#pragma once
#include "snapshot/checksum.h"
#include "snapshot/kept_items.h"
#include "snapshot/snapshot.h"

struct kept_step {
    uint64_t number;
    tw_snapshot *snapshot;
    uint64_t checksum;
    checksum_parts shares; /* none if it has no checksum */
};

struct kept_tick {
    double dt;
    uint64_t first_step;
    uint32_t steps;
    bool halts; /* a step back has cut it short, so it ends with its last step */
    struct kept_items items;
};

#define NO_STEP UINT64_MAX

struct history {
    tw_world *world;
    ARRAY(uint32_t) requests; /* by owner: how many steps it wants kept */
    uint32_t length;
    QUEUE(struct kept_step) steps; /* consecutive, oldest first */
    QUEUE(struct kept_tick) ticks;
    struct kept_tick open; /* the tick that is running, or the next */
    uint64_t restores;     /* the world's count when this was last true */
    uint64_t pinned;       /* the step that a waiting rewind needs, or NO_STEP */
    bool pinned_to_stay;   /* that rewind is a step back */
    bool keeps_checksums;
    bool resimulating;
    bool has_gap; /* something could not be kept, so all is to be forgotten */
    bool has_complained;
    ARRAY(struct outside_item) script;
};

/* Null if no steps were ever asked for. First forgets what a restore has made untrue. */
struct history *history_of(const tw_world *world);

/* From the next step that is kept. False without memory. */
bool history_keep_checksums(tw_world *world);

/* Null if the step is not kept. */
const struct kept_step *history_step(const struct history *history, uint64_t step);
/* The tick of a kept step. */
struct kept_tick *history_tick(struct history *history, uint64_t step);

/* Forgets a kept step and all that came after it. */
void history_cut(struct history *history, uint64_t step);
