#include "ordered.h"

#include "search.h"

#include <stdlib.h>
#include <string.h>

enum { ON_THE_STACK = 128 };

struct find {
    uint64_t key;
    const spatial_point *point;
};

struct finds {
    tw_context *tw;
    const struct grid *grid;
    Position centre;
    float limit;               /* a circle's radius, squared */
    const tw_spatial_box *box; /* or null */
    struct find *items;
    size_t count, capacity;
    struct find first[ON_THE_STACK];
};

/* Those without an id come first. One that has died since the grid was built has lost its id, and
 * goes by its point, which is the same on every rank. */
static uint64_t key_of(tw_context *tw, const struct grid *grid, const spatial_point *point)
{
    const tw_stable_id *id = grid->has_ids ? tw_get(tw, point->entity, tw_stable_id) : NULL;
    tw_random place, motion;

    if (id || !grid->has_ids || tw_alive(tw, point->entity))
        return id ? id->value : point->entity.index;
    memcpy(&place.state, &point->position, sizeof point->position);
    memcpy(&motion.state, &point->velocity, sizeof point->velocity);
    motion.state ^= tw_random_bits(&place);
    return tw_random_bits(&motion) >> 1;
}

bool ordered_precedes(tw_context *tw, const struct grid *grid, const spatial_point *a,
                      const spatial_point *b)
{
    return key_of(tw, grid, a) < key_of(tw, grid, b);
}

static bool make_room(struct finds *finds)
{
    struct find *items = calloc(2 * finds->capacity, sizeof *items);

    if (!items) {
        tw_fail(finds->tw, "out of memory for the results of a search");
        return false;
    }
    memcpy(items, finds->items, finds->count * sizeof *items);
    if (finds->items != finds->first)
        free(finds->items);
    finds->items = items;
    finds->capacity *= 2;
    return true;
}

static Position place_of(const struct finds *finds, const spatial_point *point)
{
    return tw_spatial_image(point->position, finds->centre, finds->grid->bounds);
}

static void gather(void *data, const spatial_point *points, size_t count)
{
    struct finds *finds = data;

    for (size_t i = 0; i < count; i++) {
        const Position place = place_of(finds, &points[i]);
        const bool is_in = finds->box
                               ? box_has(*finds->box, place)
                               : spatial_distance_squared(place, finds->centre) <= finds->limit;

        if (is_in && (finds->count < finds->capacity || make_room(finds)))
            finds->items[finds->count++] =
                (struct find){key_of(finds->tw, finds->grid, &points[i]), &points[i]};
    }
}

static int by_key(const void *first, const void *second)
{
    const struct find *a = first, *b = second;

    return (a->key > b->key) - (a->key < b->key);
}

/* In the box, or without one in the circle. */
static void find_all(struct finds *finds, tw_context *tw, const struct grid *grid,
                     spatial_circle circle, const tw_spatial_box *box)
{
    finds->tw = tw;
    finds->grid = grid;
    finds->centre = box ? box_centre(grid, *box) : circle.centre;
    finds->limit = circle.radius * circle.radius;
    finds->box = box;
    finds->items = finds->first;
    finds->count = 0;
    finds->capacity = ON_THE_STACK;
    if (box)
        grid_visit_box(grid, *box, gather, finds);
    else
        grid_visit(grid, circle, gather, finds);
    if (finds->count > 1)
        qsort(finds->items, finds->count, sizeof *finds->items, by_key);
}

static size_t end_search(struct finds *finds, spatial_point *out, size_t capacity)
{
    for (size_t i = 0; i < finds->count && i < capacity; i++) {
        out[i] = *finds->items[i].point;
        out[i].position = place_of(finds, finds->items[i].point);
    }
    if (finds->items != finds->first)
        free(finds->items);
    return finds->count;
}

size_t ordered_circle(tw_context *tw, const struct grid *grid, spatial_circle circle,
                      spatial_point *out, size_t capacity)
{
    struct finds finds;

    find_all(&finds, tw, grid, circle, NULL);
    return end_search(&finds, out, capacity);
}

size_t ordered_box(tw_context *tw, const struct grid *grid, tw_spatial_box box, spatial_point *out,
                   size_t capacity)
{
    struct finds finds;

    find_all(&finds, tw, grid, (spatial_circle){{0, 0}, 0}, &box);
    return end_search(&finds, out, capacity);
}

const spatial_point *ordered_nearest(tw_context *tw, const struct grid *grid, spatial_circle circle,
                                     tw_entity except)
{
    struct finds finds;
    const spatial_point *best = NULL;
    float least = 0;

    find_all(&finds, tw, grid, circle, NULL);
    for (size_t i = 0; i < finds.count; i++) {
        const spatial_point *point = finds.items[i].point;
        const float distance = spatial_distance_squared(place_of(&finds, point), circle.centre);

        if (!tw_same(point->entity, except) && (!best || distance < least)) {
            best = point;
            least = distance;
        }
    }
    end_search(&finds, NULL, 0);
    return best;
}

void ordered_visit(tw_context *tw, const struct grid *grid, spatial_circle circle,
                   spatial_visit_fn *visit, void *data)
{
    struct finds finds;

    find_all(&finds, tw, grid, circle, NULL);
    for (size_t i = 0; i < finds.count; i++)
        visit(data, finds.items[i].point, 1);
    end_search(&finds, NULL, 0);
}
