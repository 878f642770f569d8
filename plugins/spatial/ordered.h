/* Searches whose results are in the order of stable ids, which no row, cell or rank can change. */
#pragma once
#include "grid.h"

/* As in search.h. A lack of memory fails the run. */
size_t ordered_circle(tw_context *tw, const struct grid *grid, spatial_circle circle,
                      spatial_point *out, size_t capacity);
size_t ordered_box(tw_context *tw, const struct grid *grid, tw_spatial_box box, spatial_point *out,
                   size_t capacity);
const spatial_point *ordered_nearest(tw_context *tw, const struct grid *grid, spatial_circle circle,
                                     tw_entity except);

/* Shows the points in the circle, and no others, one at a time. */
void ordered_visit(tw_context *tw, const struct grid *grid, spatial_circle circle,
                   spatial_visit_fn *visit, void *data);

/* Whether `a` comes before `b`: by stable id if the grid has those, and else by index. */
bool ordered_precedes(tw_context *tw, const struct grid *grid, const spatial_point *a,
                      const spatial_point *b);
