#include "search.h"

#include <math.h>

struct gathering {
    MotionBounds bounds;
    Position centre;
    float limit; /* a circle's radius, squared */
    tw_spatial_box box;
    spatial_point *out;
    size_t capacity, count;
};

static inline void keep(struct gathering *gathering, const spatial_point *point, Position place)
{
    if (gathering->count++ < gathering->capacity)
        gathering->out[gathering->count - 1] =
            (spatial_point){place, point->velocity, point->entity};
}

static void gather_circle(void *data, const spatial_point *points, size_t count)
{
    struct gathering *shared = data;
    struct gathering own = *shared; /* which no write of a result can change */

    for (size_t i = 0; i < count; i++) {
        const Position place = tw_spatial_image(points[i].position, own.centre, own.bounds);

        if (spatial_distance_squared(place, own.centre) <= own.limit)
            keep(&own, &points[i], place);
    }
    shared->count = own.count;
}

size_t search_circle(const struct grid *grid, spatial_circle circle, spatial_point *out,
                     size_t capacity)
{
    struct gathering gathering = {.bounds = grid->bounds,
                                  .centre = circle.centre,
                                  .limit = circle.radius * circle.radius,
                                  .out = out,
                                  .capacity = capacity};

    grid_visit(grid, circle, gather_circle, &gathering);
    return gathering.count;
}

static void gather_box(void *data, const spatial_point *points, size_t count)
{
    struct gathering *gathering = data;
    const tw_spatial_box box = gathering->box;

    for (size_t i = 0; i < count; i++) {
        const Position place =
            tw_spatial_image(points[i].position, gathering->centre, gathering->bounds);

        if (box_has(box, place))
            keep(gathering, &points[i], place);
    }
}

/* A place whose nearest images are in the range if any are. A range that is wider than the space,
 * perhaps endless, gets the one closest to the origin. */
static float middle_of(float least, float most, float period)
{
    if (most - least > 2 * period)
        return fmaxf(least + period, fminf(0, most - period));
    return least / 2 + most / 2;
}

Position box_centre(const struct grid *grid, tw_spatial_box box)
{
    return (Position){middle_of(box.least.x, box.most.x, grid->x.period),
                      middle_of(box.least.y, box.most.y, grid->y.period)};
}

size_t search_box(const struct grid *grid, tw_spatial_box box, spatial_point *out, size_t capacity)
{
    const Position centre = box_centre(grid, box);
    struct gathering gathering = {
        .bounds = grid->bounds, .centre = centre, .box = box, .out = out, .capacity = capacity};

    grid_visit_box(grid, box, gather_box, &gathering);
    return gathering.count;
}

struct search {
    MotionBounds bounds;
    Position centre;
    float limit; /* the distance of the best so far, squared */
    tw_entity except;
    const spatial_point *best;
};

static void keep_nearest(void *data, const spatial_point *points, size_t count)
{
    struct search *search = data;

    for (size_t i = 0; i < count; i++) {
        const Position place = tw_spatial_image(points[i].position, search->centre, search->bounds);
        const float distance = spatial_distance_squared(place, search->centre);

        if (distance <= search->limit && !tw_same(points[i].entity, search->except)) {
            search->limit = distance;
            search->best = &points[i];
        }
    }
}

const spatial_point *search_nearest(const struct grid *grid, spatial_circle circle,
                                    tw_entity except)
{
    struct search search = {grid->bounds, circle.centre, circle.radius * circle.radius, except,
                            NULL};

    grid_visit(grid, circle, keep_nearest, &search);
    return search.best;
}
