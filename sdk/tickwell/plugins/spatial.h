/* The service of the `spatial` plugin: grids that answer "what is near this point".
 *
 * A grid shows its entities as they were when the fixed step began, whatever systems have done
 * since; it is also rebuilt on *ready* and after a restore. Searches may run in parallel jobs. The
 * order of their results depends only on the world. */
#ifndef TICKWELL_PLUGINS_SPATIAL_H
#define TICKWELL_PLUGINS_SPATIAL_H

#include <tickwell/plugins/motion.h>

#define SPATIAL_SERVICE "spatial"
#define SPATIAL_VERSION 1

/* Zero is null, and is always empty. A grid outlasts a reload of `spatial`. */
typedef struct spatial_grid {
    uint32_t id;
} spatial_grid;

typedef struct spatial_point {
    Position position;
    Velocity velocity; /* zero if the entity has none */
    tw_entity entity;
} spatial_point;

/* The points at most `radius` from a centre. */
typedef struct spatial_circle {
    Position centre;
    float radius;
} spatial_circle;

/* The points last until the grid is rebuilt. */
typedef void spatial_visit_fn(void *data, const spatial_point *points, size_t count);

typedef struct spatial_service spatial_service;
struct spatial_service {
    /* A grid of the entities that have a finite Position and match `terms`, such as "Fish, !Hidden"
     * or "". Cells as wide as the usual radius of a search are fastest. Call it in init, and
     * `close` in shutdown. Null, failing the load, for bad arguments or more than 32 grids. */
    spatial_grid (*open)(tw_context *tw, const spatial_service *spatial, const char *terms,
                         float cell_size);
    void (*close)(tw_context *tw, const spatial_service *spatial, spatial_grid grid);

    /* Rebuilds a grid from the present positions. Not in a parallel job. */
    void (*refresh)(tw_context *tw, const spatial_service *spatial, spatial_grid grid);

    /* Writes up to `capacity` of the points in the circle, and returns how many there are. */
    size_t (*within)(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     spatial_circle circle, spatial_point *out, size_t capacity);

    /* The point in the circle that is nearest to its centre, leaving out the entity `except`; or
     * null. It lasts until the grid is rebuilt. */
    const spatial_point *(*nearest)(tw_context *tw, const spatial_service *spatial,
                                    spatial_grid grid, spatial_circle circle, tw_entity except);

    /* The fastest form, which copies nothing: calls `visit` with a few arrays, none empty, that
     * hold each point in the circle once, among others that the caller must skip. */
    void (*candidates)(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                       spatial_circle circle, spatial_visit_fn *visit, void *data);
};

/* For comparing with the square of a radius. */
static inline float spatial_distance_squared(Position a, Position b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

#endif
