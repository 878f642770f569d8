#include "ranking.h"

#include "ordered.h"

#include <math.h>

enum { MOST_LAPS = 16 };

/* Until the search ends, the hits are a heap with the worst on top. */
struct ranking {
    struct wanted wanted;
    size_t count;
};

static bool is_better(const struct wanted *wanted, const tw_spatial_hit *a, const tw_spatial_hit *b)
{
    return a->distance < b->distance ||
           (a->distance == b->distance &&
            ordered_precedes(wanted->tw, wanted->grid, &a->point, &b->point));
}

static void replace_top(const struct wanted *wanted, size_t count, tw_spatial_hit hit)
{
    tw_spatial_hit *heap = wanted->hits;
    size_t at = 0;

    for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
        child += child + 1 < count && is_better(wanted, &heap[child], &heap[child + 1]);
        if (!is_better(wanted, &hit, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = hit;
}

static bool has_room_for(const struct ranking *ranking, const tw_spatial_hit *hit)
{
    return ranking->count < ranking->wanted.most ||
           is_better(&ranking->wanted, hit, ranking->wanted.hits);
}

static void admit(struct ranking *ranking, tw_spatial_hit hit)
{
    tw_spatial_hit *heap = ranking->wanted.hits;

    if (ranking->count == ranking->wanted.most) {
        replace_top(&ranking->wanted, ranking->count, hit);
        return;
    }

    size_t at = ranking->count++;
    for (; at > 0 && is_better(&ranking->wanted, &heap[(at - 1) / 2], &hit); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = hit;
}

static size_t sort_hits(const struct ranking *ranking)
{
    tw_spatial_hit *heap = ranking->wanted.hits;

    for (size_t left = ranking->count; left-- > 1;) {
        const tw_spatial_hit worst = heap[0];

        replace_top(&ranking->wanted, left, heap[left]);
        heap[left] = worst;
    }
    return ranking->count;
}

/* The radius at which the filter takes a point: negative or NaN if at none. */
static float filtered_radius(const struct wanted *wanted, const spatial_point *point, float radius)
{
    const tw_spatial_filter *filter = wanted->filter;

    if (!filter)
        return radius;
    if (tw_same(point->entity, filter->except) ||
        (filter->accepts && !filter->accepts(wanted->tw, point, filter->data)))
        return -1;

    const float own =
        filter->radius_for ? filter->radius_for(wanted->tw, point, filter->data) : radius;
    return own > radius ? radius : own;
}

/* The points further than `inner` from the centre, and at most `outer`. */
struct ring {
    struct ranking ranking;
    MotionBounds bounds;
    spatial_circle circle;
    float inner, outer; /* squared */
};

static void rank_ring(void *data, const spatial_point *points, size_t count)
{
    struct ring *ring = data;

    for (size_t i = 0; i < count; i++) {
        const Position place =
            tw_spatial_image(points[i].position, ring->circle.centre, ring->bounds);
        const float square = spatial_distance_squared(place, ring->circle.centre);

        if (!(square > ring->inner && square <= ring->outer))
            continue;

        const tw_spatial_hit hit = {{place, points[i].velocity, points[i].entity}, sqrtf(square)};
        if (!has_room_for(&ring->ranking, &hit))
            continue;

        const float radius =
            filtered_radius(&ring->ranking.wanted, &hit.point, ring->circle.radius);
        if (radius >= 0 && square <= radius * radius)
            admit(&ring->ranking, hit);
    }
}

/* Searches ever wider rings, so that the time follows the distance of the last hit. */
size_t rank_around(spatial_circle circle, struct wanted wanted)
{
    const struct grid *grid = wanted.grid;
    struct ring ring = {{wanted, 0}, grid->bounds, circle, .outer = -1};

    if (grid->count == 0 || wanted.most == 0 || !(circle.radius >= 0))
        return 0;

    const float whole_table = fmaxf((float)grid->x.side / grid->x.cells_per_unit,
                                    (float)grid->y.side / grid->y.cells_per_unit);
    float reach = whole_table / (float)(grid->x.side > grid->y.side ? grid->x.side : grid->y.side);
    for (;;) {
        const bool is_last = !(reach > 0 && reach < circle.radius && reach < whole_table);

        reach = is_last ? circle.radius : reach;
        ring.inner = ring.outer;
        ring.outer = reach * reach;
        grid_visit(grid, (spatial_circle){circle.centre, reach}, rank_ring, &ring);
        if (is_last ||
            (ring.ranking.count == wanted.most && wanted.hits->distance < sqrtf(ring.outer)))
            return sort_hits(&ring.ranking);
        reach *= 2;
    }
}

/* In doubles, since a long path takes the difference of large squares. */
struct sweep {
    struct ranking ranking;
    MotionBounds bounds;
    tw_spatial_path path;
    double along_x, along_y; /* the direction, of length 1 */
    double length;
};

/* How far the circle goes until it touches a place, given from its start; INFINITY for never. */
static double travel_to(const struct sweep *sweep, double x, double y, double radius)
{
    const double ahead = x * sweep->along_x + y * sweep->along_y;
    const double aside = x * sweep->along_y - y * sweep->along_x;

    if (x * x + y * y <= radius * radius)
        return 0;
    if (ahead <= 0 || fabs(aside) > radius)
        return INFINITY;

    const double travel = fmax(0, ahead - sqrt(radius * radius - aside * aside));
    return travel <= sweep->length ? travel : INFINITY;
}

/* The images of a point, along one axis, that a path can touch first. */
struct images {
    double first, step; /* from the path's start */
    int count;
};

static struct images images_of(double offset, double move, double radius, double period)
{
    if (period == 0)
        return (struct images){offset, 0, 1};

    const double margin = fmin(radius, period);
    const double first = offset + period * ceil((fmin(move, 0) - margin - offset) / period);
    return (struct images){first, period,
                           (int)floor((fmax(move, 0) + margin - first) / period) + 1};
}

/* False if the path misses the point. */
static bool find_touch(const struct sweep *sweep, const spatial_point *point, float radius,
                       tw_spatial_hit *hit)
{
    const Position from = sweep->path.from;
    const Position place = tw_spatial_image(point->position, from, sweep->bounds);
    const struct images columns = images_of(
        (double)place.x - from.x, sweep->along_x * sweep->length, radius, sweep->bounds.width);
    const struct images rows = images_of((double)place.y - from.y, sweep->along_y * sweep->length,
                                         radius, sweep->bounds.height);
    double least = INFINITY;

    for (int row = 0; row < rows.count; row++) {
        for (int column = 0; column < columns.count; column++) {
            const double x = columns.first + column * columns.step;
            const double y = rows.first + row * rows.step;
            const double travel = travel_to(sweep, x, y, radius);

            if (travel >= least)
                continue;
            least = travel;
            hit->point = *point;
            hit->point.position = place;
            if (sweep->bounds.wrap)
                hit->point.position = (Position){(float)(from.x + x), (float)(from.y + y)};
            hit->distance = (float)travel;
        }
    }
    return least < INFINITY;
}

static void rank_touches(void *data, const spatial_point *points, size_t count)
{
    struct sweep *sweep = data;
    tw_spatial_hit hit = {0};

    for (size_t i = 0; i < count; i++) {
        if (!find_touch(sweep, &points[i], sweep->path.radius, &hit) ||
            !has_room_for(&sweep->ranking, &hit))
            continue;

        const float radius =
            filtered_radius(&sweep->ranking.wanted, &hit.point, sweep->path.radius);
        if (radius == sweep->path.radius ||
            (radius >= 0 && find_touch(sweep, &points[i], radius, &hit) &&
             has_room_for(&sweep->ranking, &hit)))
            admit(&sweep->ranking, hit);
    }
}

static double longest_along(double direction, double period)
{
    return period > 0 && direction != 0 ? MOST_LAPS * period / fabs(direction) : INFINITY;
}

size_t rank_along(tw_spatial_path path, struct wanted wanted)
{
    const struct grid *grid = wanted.grid;
    const double x = (double)path.to.x - path.from.x;
    const double y = (double)path.to.y - path.from.y;
    const double length = sqrt(x * x + y * y);
    struct sweep sweep = {
        {wanted, 0}, grid->bounds, path, length > 0 ? x / length : 1, length > 0 ? y / length : 0,
        length};

    if (wanted.most == 0 || !isfinite(length) || !(path.radius >= 0))
        return 0;
    sweep.length = fmin(length, fmin(longest_along(sweep.along_x, grid->x.period),
                                     longest_along(sweep.along_y, grid->y.period)));

    const float reach = path.radius * 1.00001F;
    const tw_spatial_box box = {
        {fminf(path.from.x, path.to.x) - reach, fminf(path.from.y, path.to.y) - reach},
        {fmaxf(path.from.x, path.to.x) + reach, fmaxf(path.from.y, path.to.y) + reach}};
    grid_visit_box(grid, box, rank_touches, &sweep);
    return sort_hits(&sweep.ranking);
}
