/* A key `measure.NAME`: reading it, and taking its values from the world. */
#pragma once
#include "tally.h"

struct measure {
    const char *key;
    tw_summary summary;
    const char *terms;
    tw_query *query; /* made when it is first needed, after the scenes have brought their tags */
    char *subject;   /* "Component.field", with its index cut off; null for a count */
    long index;      /* into an array; negative if none is given */
    bool is_lost;    /* a reload has taken its field away, and that has been said */
};

/* In init. False if that has failed the load; free it either way. */
bool measure_read(tw_context *tw, struct measure *measure, const char *key);
void measure_free(struct measure *measure);

/* Once all components are registered: refuses the setting unless it can be taken. */
void measure_check(tw_context *tw, struct measure *measure);

/* Adds the values of the entities that match; `peers` may be null. */
void measure_take(tw_context *tw, struct measure *measure, const tw_stats_peers *peers,
                  struct tally *tally);
