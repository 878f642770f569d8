/* Points sorted by the square cell that they lie in. The table of cells wraps round in both
 * directions, so its size follows the number of points and not how far apart they are. */
#pragma once
#include <tickwell/plugins/spatial.h>

/* Zeroed is empty. */
struct grid {
    float cells_per_unit;
    uint32_t side; /* of the table; a power of two */
    size_t count;
    size_t capacity;
    spatial_point *points;
    uint32_t *starts; /* by cell, row by row: its first point */
    uint32_t *cells;  /* while building: each entity's cell */
};

/* Fills the grid from a query that has `Position` and `?Velocity`. False, leaving it empty,
 * without memory. */
bool grid_build(struct grid *grid, tw_context *tw, const tw_query *query, float cell_size);
void grid_free(struct grid *grid);

void grid_visit(const struct grid *grid, spatial_circle circle, spatial_visit_fn *visit,
                void *data);
