/* The states that a world goes through in one tick. A run that depends on chance cannot be repeated
 * to look at it more closely, so each state is kept, as copies of the parts that have changed. */
#pragma once
#include "diagnose/image.h"
#include "loop/probes.h"

enum { MOST_QUEUERS = 4 };

struct point {
    enum probe_kind kind; /* PROBE_DEFERRED stands for the time between ticks */
    bool ends;
    tw_phase phase;
    const char *system; /* "" unless it is the end of one */
    uint64_t checksum;
    uint64_t queued;
    /* At the start of a submission: those whose changes it applies. */
    const struct author *queuers[MOST_QUEUERS];
    size_t queuer_count;
    size_t first_part; /* in the step log's `parts` */
    size_t part_count;
};

/* Zeroed is empty. */
struct step_log {
    tw_world *world;
    ARRAY(struct point) points; /* from before the tick to after it */
    ARRAY(struct image *) parts;
    ARRAY(struct image *) images; /* each once */
    checksum_parts shares;
    bool lacked_memory;
};

/* Makes the step log that of one tick, or only of the present state. Failures are the run's. */
tw_status step_log_follow(struct step_log *step_log, tw_world *world, bool ticks);
void step_log_free(struct step_log *step_log);

/* The image of a part at a point, or null. */
struct image *step_log_image(const struct step_log *step_log, const struct point *point,
                             const struct checksum_part *part);
