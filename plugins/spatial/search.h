/* The searches whose results need no sorting. The service's header has their contracts. */
#pragma once
#include "grid.h"

size_t search_circle(const struct grid *grid, spatial_circle circle, spatial_point *out,
                     size_t capacity);
size_t search_box(const struct grid *grid, tw_spatial_box box, spatial_point *out, size_t capacity);
const spatial_point *search_nearest(const struct grid *grid, spatial_circle circle,
                                    tw_entity except);
