#include "regions.h"

#include <math.h>

/* The ranks from `first` up to `end`, which some cuts have left together. */
struct span {
    uint32_t first, end;
};

static uint32_t middle_of(struct span span)
{
    return span.first + (span.end - span.first) / 2;
}

static float along(Position place, uint32_t axis)
{
    return axis ? place.y : place.x;
}

static float fold_along(float place, float period)
{
    return period > 0 && fabsf(place) > period / 2 ? remainderf(place, period) : place;
}

/* The image of a place that lies within the bounds, if those wrap. */
static Position fold(const struct regions *regions, Position place)
{
    return (Position){fold_along(place.x, regions->period.x),
                      fold_along(place.y, regions->period.y)};
}

uint32_t regions_owner(const struct regions *regions, Position place)
{
    struct span span = {0, regions->count};

    place = fold(regions, place);
    while (span.end - span.first > 1) {
        const uint32_t middle = middle_of(span);
        const struct cut cut = regions->cuts[middle];

        *(along(place, cut.axis) < cut.at ? &span.end : &span.first) = middle;
    }
    return span.first;
}

/* A little more than the halo, for what only rounding brings within it. */
static double reach_at(const struct regions *regions, double place, double period)
{
    return regions->halo * 1.001 + (fabs(place) + period) * 1e-6;
}

struct reach {
    double least, most;
};

struct search {
    const struct regions *regions;
    struct reach by_axis[2];
    struct run *run;
    rank_list *ranks;
};

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the number of ranks */
static void find_overlaps(const struct search *search, struct span span)
{
    const uint32_t middle = middle_of(span);

    if (span.end - span.first == 1) {
        (void)list_push(search->run, search->ranks, span.first);
        return;
    }

    const struct cut cut = search->regions->cuts[middle];
    if (search->by_axis[cut.axis].least <= cut.at)
        find_overlaps(search, (struct span){span.first, middle});
    if (search->by_axis[cut.axis].most >= cut.at)
        find_overlaps(search, (struct span){middle, span.end});
}

/* Along one axis: what lies within reach of the images of a box, unless outside the bounds. */
struct reaches {
    struct reach each[3];
    size_t count;
};

static struct reaches reaches_along(const struct regions *regions, uint32_t axis, Position least,
                                    Position most)
{
    const double period = along(regions->period, axis);
    const struct reach own = {along(least, axis) - reach_at(regions, along(least, axis), period),
                              along(most, axis) + reach_at(regions, along(most, axis), period)};
    struct reaches reaches = {.count = 0};

    for (int lap = -1; lap <= 1; lap++) {
        const struct reach image = {own.least + lap * period, own.most + lap * period};

        if (!lap || (period > 0 && image.least <= period / 2 && image.most >= -period / 2))
            reaches.each[reaches.count++] = image;
    }
    return reaches;
}

static void find_near(const struct regions *regions, Position least, Position most, struct run *run,
                      rank_list *ranks)
{
    const struct reaches across = reaches_along(regions, 0, least, most);
    const struct reaches down = reaches_along(regions, 1, least, most);

    for (size_t x = 0; x < across.count; x++) {
        for (size_t y = 0; y < down.count; y++)
            find_overlaps(&(struct search){regions, {across.each[x], down.each[y]}, run, ranks},
                          (struct span){0, regions->count});
    }
}

void regions_near(const struct regions *regions, Position place, struct run *run, rank_list *ranks)
{
    if (!isfinite(place.x) || !isfinite(place.y))
        return;
    place = fold(regions, place);
    find_near(regions, place, place, run, ranks);
}

void regions_around(const struct regions *regions, uint32_t rank, struct run *run, rank_list *ranks)
{
    const tw_shard_region region = regions_of(regions, rank);

    find_near(regions, region.least, region.most, run, ranks);
}

/* Where space wraps, a region that does not go all the way round ends at the bounds. */
static void clip(float *least, float *most, float period)
{
    if (period > 0 && (isfinite(*least) || isfinite(*most))) {
        *least = fmaxf(*least, -period / 2);
        *most = fminf(*most, period / 2);
    }
}

tw_shard_region regions_of(const struct regions *regions, uint32_t rank)
{
    float least[] = {-INFINITY, -INFINITY}, most[] = {INFINITY, INFINITY};

    for (struct span span = {0, regions->count}; span.end - span.first > 1;) {
        const uint32_t middle = middle_of(span);
        const struct cut cut = regions->cuts[middle];

        if (rank < middle)
            most[cut.axis] = fminf(most[cut.axis], cut.at);
        else
            least[cut.axis] = fmaxf(least[cut.axis], cut.at);
        *(rank < middle ? &span.end : &span.first) = middle;
    }
    clip(&least[0], &most[0], regions->period.x);
    clip(&least[1], &most[1], regions->period.y);
    return (tw_shard_region){
        {least[0], least[1]}, {most[0], most[1]}, regions->period, regions->halo};
}

static float inwards(const struct regions *regions, float edge, float period, int direction)
{
    const double margin = reach_at(regions, 2.0 * (fabsf(edge) + regions->halo), 2.0 * period);

    return isfinite(edge)
               ? nextafterf((float)(edge + direction * margin), (float)direction * INFINITY)
               : edge;
}

tw_shard_region regions_interior(const struct regions *regions, uint32_t rank)
{
    tw_shard_region region = regions_of(regions, rank);

    region.least.x = inwards(regions, region.least.x, region.period.x, 1);
    region.least.y = inwards(regions, region.least.y, region.period.y, 1);
    region.most.x = inwards(regions, region.most.x, region.period.x, -1);
    region.most.y = inwards(regions, region.most.y, region.period.y, -1);
    return region;
}

static int by_x(const void *a, const void *b)
{
    return ORDER_OF(((const Position *)a)->x, ((const Position *)b)->x);
}

static int by_y(const void *a, const void *b)
{
    return ORDER_OF(((const Position *)a)->y, ((const Position *)b)->y);
}

/* Sorts the samples, and measures their middle part, which a few strays cannot stretch. */
static double spread_along(Position *samples, size_t count, uint32_t axis)
{
    qsort(samples, count, sizeof *samples, axis ? by_y : by_x);
    return (double)along(samples[count - 1 - count / 8], axis) - along(samples[count / 8], axis);
}

/* A cut turns only for a clear gain, since that hands half of the entities over.
 * NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the number of ranks */
static void cut_span(struct regions *regions, struct span span, Position *samples, size_t count)
{
    const uint32_t middle = middle_of(span);

    if (span.end - span.first == 1 || !count)
        return;

    struct cut *cut = &regions->cuts[middle];
    const double across = spread_along(samples, count, !cut->axis);
    if (across > 1.4 * spread_along(samples, count, cut->axis)) {
        cut->axis = !cut->axis;
        spread_along(samples, count, cut->axis);
    }

    size_t before = count * (middle - span.first) / (span.end - span.first);
    cut->at = along(samples[before], cut->axis);
    while (before && along(samples[before - 1], cut->axis) == cut->at)
        before--;
    cut_span(regions, (struct span){span.first, middle}, samples, before);
    cut_span(regions, (struct span){middle, span.end}, samples + before, count - before);
}

void regions_balance(struct regions *regions, Position *samples, size_t count)
{
    for (size_t i = 0; i < count; i++)
        samples[i] = fold(regions, samples[i]);
    cut_span(regions, (struct span){0, regions->count}, samples, count);
}
