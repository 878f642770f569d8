/* Pools in a snapshot, and the conversion of a component that has changed its storage. */
#pragma once
#include "store/saved_store.h"

/* The values of one type for a list of entities. They go to its pool or, if it is now kept in
 * tables, to the entities' rows. */
struct incoming_pool {
    struct incoming_column column;
    const char *handles;
    uint64_t gained;
    uint64_t lost;
};

/* Once the rows and the side tables are read: checks the pools' entities, finds the tables of those
 * whose components are no longer sparse, and reserves room in the pools. The tables' totals must be
 * counted again if `*redirected` is set. */
bool pools_direct(struct loader *loader, struct incoming_store *incoming, bool *redirected);
