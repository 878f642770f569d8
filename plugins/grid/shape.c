#include "shape.h"

struct listing {
    const struct shape *shape;
    uint32_t centre;
    tw_cell *out;
    size_t capacity, count;
};

static void list_cells(void *data, uint32_t first, uint32_t count)
{
    struct listing *listing = data;
    tw_cell cell = shape_cell(listing->shape, first);

    for (uint32_t index = first; index < first + count; index++, cell.x++) {
        if (index != listing->centre && listing->count++ < listing->capacity)
            listing->out[listing->count - 1] = cell;
    }
}

size_t shape_neighbours(const struct shape *shape, tw_cell cell, uint32_t radius, tw_cell *out,
                        size_t capacity)
{
    if (!shape_admit(shape, &cell))
        return 0;

    struct listing listing = {shape, shape_index(shape, cell), out, capacity, 0};
    shape_visit(shape, cell, radius, list_cells, &listing);
    return listing.count;
}

/* Draws from the box around the cell, of which a diamond fills about half or more. */
tw_cell shape_draw_from_box(const struct shape *shape, tw_cell cell, uint32_t radius,
                            tw_random *random)
{
    if (!shape_admit(shape, &cell))
        return tw_nowhere;

    const struct span columns = span_around(shape, cell.x, shape->width, radius);
    const struct span rows = span_around(shape, cell.y, shape->height, radius);
    const uint32_t across = (uint32_t)(columns.last - columns.first + 1);
    const uint32_t others = across * (uint32_t)(rows.last - rows.first + 1) - 1;
    const uint32_t centre = (uint32_t)-rows.first * across + (uint32_t)-columns.first;
    while (others > 0) {
        uint32_t drawn = tw_random_below(random, others);

        drawn += drawn >= centre;

        const int32_t x = columns.first + (int32_t)(drawn % across);
        const int32_t y = rows.first + (int32_t)(drawn / across);
        if (shape->diagonals || (uint32_t)(abs(x) + abs(y)) <= radius)
            return (tw_cell){wrapped(cell.x + x, shape->width), wrapped(cell.y + y, shape->height)};
    }
    return tw_nowhere;
}
