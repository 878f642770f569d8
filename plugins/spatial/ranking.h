/* The searches that give their best few in order. The service's header has their contracts. */
#pragma once
#include "grid.h"

struct wanted {
    const struct grid *grid;
    tw_context *tw;                  /* the caller's, for the filter */
    const tw_spatial_filter *filter; /* may be null */
    tw_spatial_hit *hits;
    size_t most;
};

size_t rank_around(spatial_circle circle, struct wanted wanted);
size_t rank_along(tw_spatial_path path, struct wanted wanted);
