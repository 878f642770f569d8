#include "grid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SMALLEST_SIDE = 16, LARGEST_SIDE = 1 << 14, FETCH_AHEAD = 16, FITS_IN_CACHE = 16384 };
enum { MOST_LAPS = 256 };

/* The nearest whole number of cells, modulo 2^32: adding 1.5 * 2^52 leaves it in the low bits.
 * Unlike a conversion, this is defined for any value, and needs no branch. */
static inline uint32_t cell_along(float place, float cells_per_unit)
{
    const union {
        double number;
        uint64_t bits;
    } sum = {(double)(place * cells_per_unit) + 0x1.8p52};

    return (uint32_t)sum.bits;
}

void grid_free(struct grid *grid)
{
    free(grid->points);
    free(grid->starts);
    free(grid->cells);
    *grid = (struct grid){0};
}

static bool reserve(struct grid *grid, size_t count)
{
    if (count + FETCH_AHEAD <= grid->capacity)
        return true;

    const size_t capacity = count + count / 2 + FETCH_AHEAD;
    free(grid->points);
    free(grid->cells);
    grid->points = malloc(capacity * sizeof *grid->points);
    grid->cells = calloc(capacity, sizeof *grid->cells);
    grid->capacity = capacity;
    return grid->points && grid->cells;
}

static bool reserve_starts(struct grid *grid, size_t count)
{
    if (count > grid->start_capacity) {
        free(grid->starts);
        grid->starts = malloc(count * sizeof *grid->starts);
        grid->start_capacity = count;
    }
    return grid->starts != NULL;
}

/* What is not finite goes in an extra cell after the last, where no search looks. */
TW_VECTORIZED static void find_cells(const Position *restrict position, size_t count, struct axis x,
                                     struct axis y, uint32_t *restrict cells)
{
    for (size_t i = 0; i < count; i++) {
        const uint32_t column = cell_along(position[i].x, x.cells_per_unit) & (x.side - 1);
        const uint32_t row = cell_along(position[i].y, y.cells_per_unit) & (y.side - 1);
        const uint32_t finite = position[i].x * 0 == position[i].y * 0;

        cells[i] = finite * (row * x.side + column) + (1 - finite) * x.side * y.side;
    }
}

static void scatter(const tw_batch *batch, const uint32_t *cells, uint32_t *next,
                    spatial_point *points)
{
    const Position *position = tw_read(batch, Position);
    const Velocity *velocity = tw_read(batch, Velocity);
    const tw_entity *entities = batch->entities;
    const size_t count = batch->count;

    for (size_t i = 0; i < count; i++) {
        if (i + FETCH_AHEAD < count)
            __builtin_prefetch(&points[next[cells[i + FETCH_AHEAD]]], 1);
        points[next[cells[i]]++] =
            (spatial_point){position[i], velocity ? velocity[i] : (Velocity){0, 0}, entities[i]};
    }
}

/* How many times a part of that extent fits into a space that wraps. */
static float laps_for(bool wraps, float period, float extent)
{
    return wraps && period > 0 && isnormal(period) && extent > 0
               ? fminf(fmaxf(roundf(period / extent), 1), MOST_LAPS)
               : 1;
}

/* If the points keep to a part of a space that wraps, the table goes round it several times, or
 * most of its cells would be empty and the others crowded. `most` is for all laps together. */
static struct axis axis_for(uint32_t most, float cell_size, bool wraps, float period, float laps)
{
    uint32_t side = 1;

    if (!wraps || !(period > 0 && isnormal(period)))
        return (struct axis){1 / cell_size, most < LARGEST_SIDE ? most : LARGEST_SIDE, 0};
    while (side < LARGEST_SIDE && (float)side * laps < (float)most &&
           (float)side * laps * cell_size < period)
        side *= 2;
    return (struct axis){(float)side * laps / period, side, period};
}

/* A part gets cells as small as the whole would have, so that a search there is as quick. */
static void choose_axes(struct grid *grid, size_t count, float cell_size, MotionBounds bounds,
                        Position extent)
{
    const float across = laps_for(bounds.wrap, bounds.width, extent.x);
    const float down = laps_for(bounds.wrap, bounds.height, extent.y);
    const size_t whole = count * (size_t)(across * down);
    uint32_t most = SMALLEST_SIDE;

    while ((size_t)most * most < whole)
        most *= 2;
    grid->x = axis_for(most, cell_size, bounds.wrap, bounds.width, across);
    grid->y = axis_for(most, cell_size, bounds.wrap, bounds.height, down);
    grid->bounds = (MotionBounds){grid->x.period, grid->y.period, bounds.wrap};
}

/* A counting sort. A cell's count goes two places up, so that the sums leave its start one place
 * up, and scattering turns that into the start of the next cell. */
bool grid_build(struct grid *grid, tw_context *tw, const tw_query *query, float cell_size,
                MotionBounds bounds, Position extent)
{
    const size_t count = tw_count(tw, query);

    grid->count = 0;
    if (count == 0)
        return true;
    choose_axes(grid, count, cell_size, bounds, extent);

    const size_t start_count = (size_t)grid->x.side * grid->y.side + 3;
    if (!reserve(grid, count) || !reserve_starts(grid, start_count)) {
        grid_free(grid);
        return false;
    }
    grid->count = count;

    uint32_t *starts = grid->starts;
    uint32_t *cells = grid->cells;

    memset(starts, 0, start_count * sizeof *starts);
    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch)) {
        find_cells(tw_read(batch, Position), batch->count, grid->x, grid->y, cells);
        for (const uint32_t *end = cells + batch->count; cells < end; cells++)
            starts[*cells + 2]++;
    }
    for (size_t i = 1; i < start_count; i++)
        starts[i] += starts[i - 1];
    cells = grid->cells;
    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch)) {
        scatter(batch, cells, starts + 1, grid->points);
        cells += batch->count;
    }
    return true;
}

/* Cells along one axis of the table, which may run past its end and on from its start. */
struct stretch {
    uint32_t first, count;
};

static inline struct stretch stretch_between(const struct axis *axis, float least, float most)
{
    /* Rounding puts a point and its image in cells that are not quite a whole table apart. */
    if (axis->period > 0) {
        const float slack = (fabsf(least) + fabsf(most) + axis->period) * 1e-5F;

        least -= slack;
        most += slack;
    }

    const uint32_t low = cell_along(least, axis->cells_per_unit);
    const uint32_t beyond = cell_along(most, axis->cells_per_unit) - low;
    if (beyond >= axis->side || !((most - least) * axis->cells_per_unit < 2 * LARGEST_SIDE))
        return (struct stretch){0, axis->side};
    return (struct stretch){low & (axis->side - 1), beyond + 1};
}

static inline const uint32_t *row_at(const struct grid *grid, uint32_t row)
{
    return grid->starts + (size_t)(row & (grid->y.side - 1)) * grid->x.side;
}

static inline void visit_points(const struct grid *grid, uint32_t first, uint32_t end,
                                spatial_visit_fn *visit, void *data)
{
    if (end > first)
        visit(data, grid->points + first, end - first);
}

static inline void visit_box(const struct grid *grid, tw_spatial_box box, spatial_visit_fn *visit,
                             void *data)
{
    const uint32_t side = grid->x.side;
    const struct stretch columns = stretch_between(&grid->x, box.least.x, box.most.x);
    const struct stretch rows = stretch_between(&grid->y, box.least.y, box.most.y);
    const uint32_t end = columns.first + columns.count;

    /* Each row's points are far from the last's in memory; these loads wait side by side. */
    for (uint32_t i = 0; grid->count > FITS_IN_CACHE && i < rows.count; i++) {
        const spatial_point *first = grid->points + row_at(grid, rows.first + i)[columns.first];

        __builtin_prefetch(first);
        __builtin_prefetch(first + 3);
        __builtin_prefetch(first + 6);
    }
    for (uint32_t i = 0; i < rows.count; i++) {
        const uint32_t *starts = row_at(grid, rows.first + i);

        visit_points(grid, starts[columns.first], starts[end < side ? end : side], visit, data);
        if (end > side)
            visit_points(grid, starts[0], starts[end - side], visit, data);
    }
}

void grid_visit_box(const struct grid *grid, tw_spatial_box box, spatial_visit_fn *visit,
                    void *data)
{
    if (grid->count > 0 && box.least.x <= box.most.x && box.least.y <= box.most.y)
        visit_box(grid, box, visit, data);
}

void grid_visit(const struct grid *grid, spatial_circle circle, spatial_visit_fn *visit, void *data)
{
    /* A little more, for a point that only rounding puts inside the circle. */
    const float reach = circle.radius * 1.00001F;
    const Position centre = circle.centre;
    const tw_spatial_box box = {{centre.x - reach, centre.y - reach},
                                {centre.x + reach, centre.y + reach}};

    if (grid->count > 0 && circle.radius >= 0)
        visit_box(grid, box, visit, data);
}
