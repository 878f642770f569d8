/* The service of the `grid` plugin: a discrete space, shaped by its section of world.ini.
 * Since 1.1.
 *
 * An entity's place is its tw_occupant, so the grid is saved, dumped and rewound with the world. No
 * answer depends on the order in which entities came to their cells. Functions that only read may
 * be called from any callback or job; the others, where components may be written, but in no job.
 */
#ifndef TICKWELL_PLUGINS_GRID_H
#define TICKWELL_PLUGINS_GRID_H

#include <tickwell.h>

/* The name and version to give tw_use. */
#define TW_GRID_SERVICE "tw_grid"
#define TW_GRID_VERSION 1

/* From 0, 0 at the top left. A grid that wraps takes any numbers, and gives back those in range. */
typedef struct tw_cell {
    int32_t x, y;
} tw_cell;

/* Off the grid; also the answer when there is no such cell. */
static const tw_cell tw_nowhere TW_UNUSED = {INT32_MIN, INT32_MIN};

/* Whether a cell stands for no place on the grid. */
static inline bool tw_is_nowhere(tw_cell cell)
{
    return cell.x == INT32_MIN;
}

/* The component of what stands on the grid. The service's changes count at once. A spawn, destroy,
 * add or remove counts from the next submission that changes something, and all writes count by the
 * next step's systems. */
typedef struct tw_occupant {
    tw_cell cell; /* nowhere by default */
    uint8_t kind; /* a group or species of the model's choice, which searches can ask for */
} tw_occupant;

enum { TW_ANY_KIND = -1 };

/* A buffer with an item a cell, row by row, on the entity that has the layer's name. */
typedef struct tw_layer {
    float value;
} tw_layer;

static const tw_occupant tw_default_occupant_ TW_UNUSED = {{INT32_MIN, INT32_MIN}, 0};

TW_TYPE_DEFAULTS(tw_occupant, tw_default_occupant_, cell.x, cell.y, kind);
TW_TYPE(tw_layer, value);

/* A radius is in steps from a cell to one of its four or eight neighbours. However large it is,
 * each cell counts once. Nothing is near a cell that is off the grid. */
typedef struct tw_grid tw_grid;
struct tw_grid {
    int32_t width, height; /* these change only when `grid` is reloaded */
    uint32_t cells;        /* their product */
    bool wrap;

    /* Puts an entity in a cell; it may have just been spawned. False, changing nothing, if the cell
     * is full or off the grid, or the entity is gone or has no tw_occupant. */
    bool (*move)(tw_context *tw, const tw_grid *grid, tw_entity entity, tw_cell cell);

    /* The same, but faster, given the entity's own component from tw_write or tw_edit. */
    bool (*move_row)(tw_context *tw, const tw_grid *grid, tw_entity entity, tw_occupant *occupant,
                     tw_cell cell);

    /* Takes an entity off the grid. `destroy` then also calls tw_destroy. */
    void (*remove)(tw_context *tw, const tw_grid *grid, tw_entity entity);
    void (*destroy)(tw_context *tw, const tw_grid *grid, tw_entity entity);

    /* How many of a kind, or of TW_ANY_KIND, are in the cell or within `radius` of it. */
    size_t (*count)(tw_context *tw, const tw_grid *grid, tw_cell cell, uint32_t radius, int kind);

    /* The same, and writes them, by ascending index, if they all fit in `capacity`. */
    size_t (*occupants)(tw_context *tw, const tw_grid *grid, tw_cell cell, uint32_t radius,
                        int kind, tw_entity *out, size_t capacity);

    /* One of them, each as likely as any other; null if there is none. */
    tw_entity (*random_occupant)(tw_context *tw, const tw_grid *grid, tw_cell cell, uint32_t radius,
                                 int kind, tw_random *random);

    /* Writes up to `capacity` of the other cells within `radius`, row by row, and returns how many
     * there are. */
    size_t (*neighbours)(tw_context *tw, const tw_grid *grid, tw_cell cell, uint32_t radius,
                         tw_cell *out, size_t capacity);

    /* One of those; any cell of the grid; any that holds nothing. Nowhere if there is none. */
    tw_cell (*random_neighbour)(tw_context *tw, const tw_grid *grid, tw_cell cell, uint32_t radius,
                                tw_random *random);
    tw_cell (*random_cell)(tw_context *tw, const tw_grid *grid, tw_random *random);
    tw_cell (*random_empty)(tw_context *tw, const tw_grid *grid, tw_random *random);

    /* The values of a layer that the setting `layers` names, from *ready* on: `cells` of them, by
     * tw_grid_index. They start at zero, and the pointer lasts until the next submission. Null,
     * failing the run, if there is no such layer. */
    const float *(*layer)(tw_context *tw, const tw_grid *grid, const char *name);
    float *(*edit_layer)(tw_context *tw, const tw_grid *grid, const char *name);

    /* Moves each entity of a batch in turn to a random neighbouring cell, faster than move_row
     * can. One that draws a full cell, or is off the grid, stays where it is. The batch's query
     * must have `mut tw_occupant`. Returns the batch's occupants. */
    const tw_occupant *(*wander)(tw_context *tw, const tw_grid *grid, const tw_batch *batch,
                                 tw_random *random);
};

/* For init, in a plugin that needs "grid": registers tw_occupant and gives the service. If there is
 * none, that fails the load, and gives a table with no cells and no functions. */
static inline const tw_grid *tw_use_grid(tw_context *tw)
{
    static tw_grid none;
    const tw_grid *grid = tw_use(tw, TW_GRID_SERVICE, TW_GRID_VERSION, tw_grid);

    tw_component(tw, tw_occupant);
    return grid ? grid : &none;
}

/* Spawns an entity with a tw_occupant and other parts, and moves it to its cell, so that it counts
 * at once. If it cannot be moved there, it is off the grid. tw_grid_spawn(tw, grid, &occupant,
 * tw_default(Sheep)); */
#define tw_grid_spawn(tw, grid, occupant, ...) \
    tw_grid_spawn_(tw, grid, TW_PARTS_(tw_value(tw_occupant, occupant), __VA_ARGS__), TW_HERE)

/* It moves a copy, since reaching into the new entity would cost more than spawning it. */
TW_INLINE_ tw_entity tw_grid_spawn_(tw_context *tw, const tw_grid *grid, const tw_part *parts,
                                    size_t part_count, const char *site)
{
    const tw_occupant *given = TW_CAST(const tw_occupant *, parts[0].value);
    tw_occupant placed = given ? *given : tw_default_occupant_;
    const tw_cell asked = placed.cell;
    const tw_entity entity = tw_spawn_inline_(tw, parts, part_count, site);

    if (!grid->move_row(tw, grid, entity, &placed, asked))
        grid->remove(tw, grid, entity);
    else if (placed.cell.x != asked.x || placed.cell.y != asked.y)
        tw_set(tw, entity, tw_occupant, &placed);
    return entity;
}

/* Where a layer has the value of a cell, which must be in range. */
static inline size_t tw_grid_index(const tw_grid *grid, tw_cell cell)
{
    return TW_CAST(size_t, cell.y) * TW_CAST(size_t, grid->width) + TW_CAST(size_t, cell.x);
}

#endif
