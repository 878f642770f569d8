/* The geometry of a grid: which cells there are, and which are near each other. */
#pragma once
#include <stdlib.h>
#include <tickwell/plugins/grid.h>

struct shape {
    int32_t width, height;
    bool wraps;
    bool diagonals; /* eight neighbours, and not four */
};

static inline uint32_t shape_cells(const struct shape *shape)
{
    return (uint32_t)shape->width * (uint32_t)shape->height;
}

static inline bool shape_has(const struct shape *shape, tw_cell cell)
{
    return (uint32_t)cell.x < (uint32_t)shape->width && (uint32_t)cell.y < (uint32_t)shape->height;
}

/* Whether the square around a cell lies on the grid, without wrapping. */
static inline bool shape_has_box(const struct shape *shape, tw_cell cell, int64_t radius)
{
    return cell.x >= radius && cell.y >= radius && cell.x + radius < shape->width &&
           cell.y + radius < shape->height;
}

static inline uint32_t shape_index(const struct shape *shape, tw_cell cell)
{
    return (uint32_t)(cell.y * shape->width + cell.x);
}

static inline tw_cell shape_cell(const struct shape *shape, uint32_t index)
{
    return (tw_cell){(int32_t)(index % (uint32_t)shape->width),
                     (int32_t)(index / (uint32_t)shape->width)};
}

/* For a place that is less than a side out of range. */
static inline int32_t wrapped(int32_t place, int32_t side)
{
    return place < 0 ? place + side : place >= side ? place - side : place;
}

/* Brings a cell into range. False if it is off the grid. */
static inline bool shape_admit(const struct shape *shape, tw_cell *cell)
{
    if (shape_has(shape, *cell))
        return true;
    if (!shape->wraps || tw_is_nowhere(*cell))
        return false;
    *cell = (tw_cell){wrapped(cell->x % shape->width, shape->width),
                      wrapped(cell->y % shape->height, shape->height)};
    return true;
}

/* Offsets along one axis, both ends included. */
struct span {
    int32_t first, last;
};

static inline int32_t at_most(uint32_t radius, int32_t limit)
{
    return radius < (uint32_t)limit ? (int32_t)radius : limit;
}

/* The shortest offset to each place within the radius. */
static inline struct span span_around(const struct shape *shape, int32_t place, int32_t side,
                                      uint32_t radius)
{
    if (shape->wraps)
        return (struct span){-at_most(radius, (side - 1) / 2), at_most(radius, side / 2)};
    return (struct span){-at_most(radius, place), at_most(radius, side - 1 - place)};
}

/* Cells that follow each other in one row. */
typedef void run_fn(void *data, uint32_t first_index, uint32_t count);

/* Visits the cell and those within the radius. Inlined, so that `visit` is too. */
static inline __attribute__((always_inline)) void
shape_visit(const struct shape *shape, tw_cell cell, uint32_t radius, run_fn *visit, void *data)
{
    if (!shape_admit(shape, &cell))
        return;
    if (radius == 0) {
        visit(data, shape_index(shape, cell), 1);
        return;
    }

    const int32_t width = shape->width;
    const struct span rows = span_around(shape, cell.y, shape->height, radius);
    struct span columns = span_around(shape, cell.x, width, radius);
    for (int32_t down = rows.first; down <= rows.last; down++) {
        if (!shape->diagonals)
            columns = span_around(shape, cell.x, width, radius - (uint32_t)abs(down));

        const int32_t row = wrapped(cell.y + down, shape->height) * width;
        const int32_t first = wrapped(cell.x + columns.first, width);
        const int32_t count = columns.last - columns.first + 1;
        if (first + count <= width) {
            visit(data, (uint32_t)(row + first), (uint32_t)count);
        } else {
            visit(data, (uint32_t)(row + first), (uint32_t)(width - first));
            visit(data, (uint32_t)row, (uint32_t)(first + count - width));
        }
    }
}

/* The service's header has the contracts of these. */
size_t shape_neighbours(const struct shape *shape, tw_cell cell, uint32_t radius, tw_cell *out,
                        size_t capacity);

/* The general way of the function below. */
tw_cell shape_draw_from_box(const struct shape *shape, tw_cell cell, uint32_t radius,
                            tw_random *random);

/* To the neighbours of a cell; the diagonals come last. */
static const tw_cell shape_steps[] TW_UNUSED = {{0, -1},  {-1, 0}, {1, 0},  {0, 1},
                                                {-1, -1}, {1, -1}, {-1, 1}, {1, 1}};

/* Whether a cell is on the grid and not at an edge. */
static inline bool shape_surrounds(const struct shape *shape, tw_cell cell)
{
    const uint32_t across = shape->width > 2 ? (uint32_t)shape->width - 2 : 0;
    const uint32_t down = shape->height > 2 ? (uint32_t)shape->height - 2 : 0;

    return (uint32_t)cell.x - 1 < across && (uint32_t)cell.y - 1 < down;
}

static inline tw_cell shape_random_neighbour(const struct shape *shape, tw_cell cell,
                                             uint32_t radius, tw_random *random)
{
    if (radius != 1 || !shape_surrounds(shape, cell))
        return shape_draw_from_box(shape, cell, radius, random);

    const tw_cell step = shape_steps[tw_random_bits(random) >> (shape->diagonals ? 61 : 62)];
    return (tw_cell){cell.x + step.x, cell.y + step.y};
}
