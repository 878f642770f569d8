/* The searches whose results need no sorting. The service's header has their contracts. */
#pragma once
#include "grid.h"

size_t search_circle(const struct grid *grid, spatial_circle circle, spatial_point *out,
                     size_t capacity);
size_t search_box(const struct grid *grid, tw_spatial_box box, spatial_point *out, size_t capacity);
const spatial_point *search_nearest(const struct grid *grid, spatial_circle circle,
                                    tw_entity except);

/* The place from which a search in a box sees the images of points. */
Position box_centre(const struct grid *grid, tw_spatial_box box);

static inline bool box_has(tw_spatial_box box, Position place)
{
    return place.x >= box.least.x && place.x <= box.most.x && place.y >= box.least.y &&
           place.y <= box.most.y;
}
