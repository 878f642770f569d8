/* Points sorted by the square cell that they lie in. The table of cells wraps round in both
 * directions, so its size follows the number of points and not how far apart they are. In
 * wrapped space it wraps where the space does, so that no search needs to know of the edges. */
#pragma once
#include <tickwell/plugins/spatial.h>

struct axis {
    float cells_per_unit;
    uint32_t side; /* of the table; a power of two */
    float period;  /* of the space; zero if it is endless */
};

/* Zeroed is empty. */
struct grid {
    struct axis x, y;
    MotionBounds bounds; /* each side is its axis's period */
    bool has_ids;        /* the world has tw_stable_id, so results go by that */
    size_t count;
    size_t capacity;
    size_t start_capacity;
    spatial_point *points;
    uint32_t *starts; /* by cell, row by row: its first point */
    uint32_t *cells;  /* while building: each entity's cell */
};

/* Fills the grid from a query that has `Position` and `?Velocity`. `extent` is the size of the part
 * of space that most of them are in, or zero. False, leaving it empty, without memory. */
bool grid_build(struct grid *grid, tw_context *tw, const tw_query *query, float cell_size,
                MotionBounds bounds, Position extent);
void grid_free(struct grid *grid);

/* These show each point once: all those in the area, and others near it. */
void grid_visit_box(const struct grid *grid, tw_spatial_box box, spatial_visit_fn *visit,
                    void *data);
void grid_visit(const struct grid *grid, spatial_circle circle, spatial_visit_fn *visit,
                void *data);
