/* The service of the `spatial` plugin: grids that answer "what is near this point".
 *
 * A grid shows its entities as they were when the fixed step began, whatever systems have done
 * since; it is also rebuilt on *ready*, after a restore, and on TW_SHARD_BEFORE_HANDLERS.
 * Searches may run in parallel jobs. The order of their results depends only on the world.
 *
 * Since 1.1, grids also hold ghosts. In a world with tw_stable_id, results and ties are in the
 * order of those ids. With the plugin `shard`, a search that reaches past its halo fails the run.
 */
#ifndef TICKWELL_PLUGINS_SPATIAL_H
#define TICKWELL_PLUGINS_SPATIAL_H

#include <tickwell/plugins/motion.h>

/* The name and version to give tw_use. */
#define SPATIAL_SERVICE "spatial"
#define SPATIAL_VERSION 1

/* Zero is null, and is always empty. A grid outlasts a reload of `spatial`. */
typedef struct spatial_grid {
    uint32_t id;
} spatial_grid;

/* An entity as its grid shows it. */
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

/* The points from `least` to `most` on both axes, edges included. Since 1.1. */
typedef struct tw_spatial_box {
    Position least, most;
} tw_spatial_box;

/* A circle that moves in a straight line. To hit round targets, add their radius to its own; a ray
 * has theirs alone. Since 1.1. */
typedef struct tw_spatial_path {
    Position from, to;
    float radius;
} tw_spatial_path;

/* Which points a search may find. A null filter, like a zeroed one, takes all. Its functions are
 * called in no useful order, at most once a point, and may search too. Since 1.1. */
typedef struct tw_spatial_filter {
    tw_entity except;
    bool (*accepts)(tw_context *tw, const spatial_point *point, void *data);
    /* For targets of several sizes: the radius to use for this point, if that is smaller. */
    float (*radius_for)(tw_context *tw, const spatial_point *point, void *data);
    void *data;
} tw_spatial_filter;

/* Since 1.1. */
typedef struct tw_spatial_hit {
    spatial_point point;
    float distance; /* from a circle's centre; or how far a path had come when it first touched */
} tw_spatial_hit;

typedef struct spatial_service spatial_service;
/* Each function takes the caller's context, and then the table that it is called through. */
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

    /* The rest is since 1.1. */

    /* As `open`, but while MotionBounds says `wrap`, searches reach across the edges. A point that
     * is copied out then has the position at which it was found, which may be beyond an edge.
     * `nearest` and `candidates` copy nothing; see tw_spatial_image. */
    spatial_grid (*open_wrapped)(tw_context *tw, const spatial_service *spatial, const char *terms,
                                 float cell_size);

    /* As `within`, for a box. */
    size_t (*in_box)(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                     tw_spatial_box box, spatial_point *out, size_t capacity);

    /* Writes the `k` nearest points in the circle that pass the filter, and returns how many it
     * wrote. The nearest is first, and ties go by entity index. The radius may be INFINITY. */
    size_t (*nearest_k)(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                        spatial_circle circle, const tw_spatial_filter *filter, tw_spatial_hit *out,
                        size_t k);

    /* The same for the first `k` points that a path touches, each once. Its ends must be finite.
     * In wrapped space it is cut short where it has gone round 16 times. */
    size_t (*sweep)(tw_context *tw, const spatial_service *spatial, spatial_grid grid,
                    tw_spatial_path path, const tw_spatial_filter *filter, tw_spatial_hit *out,
                    size_t k);
};

static inline float tw_spatial_image_along_(float place, float centre, float period)
{
    if (!(period > 0 && __builtin_fabsf(place - centre) > period / 2))
        return place;
    /* The common case, which needs no division. */
    if (__builtin_fabsf(place - centre) <= period)
        return place > centre ? place - period : place + period;
    return centre + __builtin_remainderf(place - centre, period);
}

/* Where `place` is when seen from `centre` by the shortest way, which in bounds that wrap may cross
 * an edge. Since 1.1. */
static inline Position tw_spatial_image(Position place, Position centre, MotionBounds bounds)
{
    if (bounds.wrap) {
        place.x = tw_spatial_image_along_(place.x, centre.x, bounds.width);
        place.y = tw_spatial_image_along_(place.y, centre.y, bounds.height);
    }
    return place;
}

/* For comparing with the square of a radius. */
static inline float spatial_distance_squared(Position a, Position b)
{
    return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

#endif
