/* Observers and monitors whose scope names a sparse component. Their batches cannot follow a pass's
 * moves, so the entities that may have entered or left are sorted out one by one. */
#pragma once
#include "change/pass.h"
#include "change/sparse.h"
#include "store/query.h"

struct observer;

/* The entities that make one transition in one observer's scope. */
struct crossing {
    /* The archetypes, either of which may be null, and the sparse terms held with each. */
    struct table *from;
    struct table *to;
    uint64_t had;
    uint64_t has;
    tw_cause cause;
    struct author *author;
    /* What follows from those. */
    bool is_told;
    tw_lifecycle event;
    struct table *before;
    struct table *after;
    size_t count;
    size_t first; /* in `entities` */
    size_t block; /* in `copies`: its columns and their values, if it is shown a copy */
};

struct crosser {
    tw_entity entity;
    uint32_t crossing;
    uint32_t row; /* in the table that it leaves */
};

struct crossings {
    ARRAY(struct crossing) list;
    entity_array entities;
    byte_array copies;
    /* For the observer in hand. */
    struct map index;
    ARRAY(struct crosser) crossers;
};

/* For a planned pass: lists the deliveries to these observers, whose `move` is a crossing. False
 * without memory. */
bool sparse_observers_plan(struct changes *changes);
void sparse_observers_deliver(struct changes *changes, const struct delivery *delivery,
                              uint64_t number);

/* Tells one of the entities that match. False without memory. */
bool sparse_observer_tell_existing(struct observer *observer, uint64_t delivery);

void crossings_free(struct crossings *crossings);
