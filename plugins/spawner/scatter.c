#include "scatter.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <tickwell/plugins/grid.h>
#include <tickwell/plugins/shard.h>

#define PREFIX "scatter."
#define MARK "spawner.scattered"
#define NO_ROOM "the grid has no room for so many"
enum { MOST_INSTANCES = 10000000, BLIND_TRIES = 64 };

static void give_id(tw_context *tw, tw_entity entity, uint64_t number)
{
    const tw_stable_id id = tw_child_id(tw, tw_global(tw), number);

    tw_add(tw, entity, tw_stable_id, &id);
}

/* The cells whose index leaves `part` when it is divided by `parts`. */
struct lot {
    const tw_grid *grid;
    uint32_t part, parts;
};

static tw_cell cell_of(struct lot lot, uint32_t number)
{
    const uint32_t index = number * lot.parts + lot.part, width = (uint32_t)lot.grid->width;

    return (tw_cell){(int32_t)(index % width), (int32_t)(index / width)};
}

/* False if none of the cells has room. */
static bool place_on_grid(tw_context *tw, struct lot lot, tw_entity instance, tw_random *random)
{
    const tw_grid *grid = lot.grid;
    const uint32_t cells = (grid->cells + lot.parts - 1 - lot.part) / lot.parts;

    if (!cells)
        return false;
    for (int tries = 0; tries < BLIND_TRIES; tries++) {
        if (grid->move(tw, grid, instance, cell_of(lot, tw_random_below(random, cells))))
            return true;
    }
    if (lot.parts == 1 && grid->move(tw, grid, instance, grid->random_empty(tw, grid, random)))
        return true;

    const uint32_t first = tw_random_below(random, cells);
    for (uint32_t i = 0; i < cells; i++) {
        if (grid->move(tw, grid, instance, cell_of(lot, (first + i) % cells)))
            return true;
    }
    return false;
}

/* Each function that returns a text gives null, or the reason that it cannot do its job. */
static const char *place_in_bounds(tw_context *tw, tw_entity instance, tw_random *random)
{
    const MotionBounds *bounds =
        tw_find_id(tw, "MotionBounds") ? tw_singleton(tw, MotionBounds) : NULL;

    if (!bounds || !(bounds->width > 0 && bounds->height > 0))
        return "a scene must give the MotionBounds of the plugin `motion` a width and a height";

    const float x = tw_random_range(random, -bounds->width / 2, bounds->width / 2);
    const float y = tw_random_range(random, -bounds->height / 2, bounds->height / 2);
    const float angle = tw_random_range(random, 0, 6.2831853F);
    tw_set(tw, instance, Position, &(Position){x, y});

    Velocity *velocity = tw_edit(tw, instance, Velocity);
    if (velocity) {
        const float speed = sqrtf(velocity->x * velocity->x + velocity->y * velocity->y);

        *velocity = (Velocity){speed * tw_math_cosf(angle), speed * tw_math_sinf(angle)};
    }
    return NULL;
}

static const char *place_instance(tw_context *tw, const tw_grid *grid, tw_entity instance,
                                  tw_random *random)
{
    if (grid && tw_has(tw, instance, tw_occupant))
        return place_on_grid(tw, (struct lot){grid, 0, 1}, instance, random) ? NULL : NO_ROOM;
    return tw_has(tw, instance, Position) ? place_in_bounds(tw, instance, random)
                                          : "the prefab has neither a tw_occupant nor a Position";
}

/* With `shard`, the ranks take turns, and an instance depends on its number alone. The numbers of
 * this prefab start at `first`. */
static const char *scatter_prefab(tw_context *tw, const tw_grid *grid, const tw_shard *shard,
                                  const char *prefab, uint64_t first, size_t count)
{
    const size_t stride = shard ? shard->ranks(tw, shard) : 1;
    const char *problem = NULL;
    tw_random random = tw_random_stream(tw);

    for (size_t i = shard ? shard->rank(tw, shard) : 0; !problem && i < count; i += stride) {
        const tw_entity instance = tw_instantiate(tw, prefab);

        if (tw_is_null(instance))
            break;
        if (shard) {
            random = tw_random_keyed(tw, first + i);
            give_id(tw, instance, first + i);
        }
        problem = place_instance(tw, grid, instance, &random);
    }
    return problem;
}

/* Returns how many it had room for. The grid would set their Positions only after the first step,
 * and until then they would all belong to one rank. */
static size_t fill_lot(tw_context *tw, struct lot lot, const char *prefab, size_t count,
                       tw_random *random)
{
    for (size_t made = 0; made < count; made++) {
        const tw_entity instance = tw_instantiate(tw, prefab);

        if (!place_on_grid(tw, lot, instance, random)) {
            lot.grid->destroy(tw, lot.grid, instance);
            return made;
        }

        const tw_cell cell = tw_get(tw, instance, tw_occupant)->cell;
        if (tw_has(tw, instance, Position))
            tw_set(tw, instance, Position, &(Position){(float)cell.x, (float)cell.y});
    }
    return count;
}

static size_t sum_over_ranks(tw_context *tw, const tw_shard *shard, size_t own)
{
    tw_shard_tally tally = {.count = own};

    return shard->total(tw, shard, &tally) == TW_OK ? tally.count : 0;
}

/* A rank does not see the others' occupants, so each fills cells of its own. Those that one has no
 * room for are offered to each in turn. Chance decides which ranks make the odd ones. */
static const char *share_occupants(tw_context *tw, const tw_grid *grid, const tw_shard *shard,
                                   const char *prefab, uint64_t key, size_t count)
{
    const struct lot lot = {grid, shard->rank(tw, shard), shard->ranks(tw, shard)};
    tw_random common = tw_random_keyed(tw, key), own = tw_random_keyed(tw, key + 1 + lot.part);
    const uint32_t place = (lot.part + tw_random_below(&common, lot.parts)) % lot.parts;
    const size_t share = (count + place) / lot.parts;
    size_t left = count - sum_over_ranks(tw, shard, fill_lot(tw, lot, prefab, share, &own));

    for (uint32_t turn = 0; left && turn < lot.parts; turn++)
        left -=
            sum_over_ranks(tw, shard, fill_lot(tw, lot, prefab, turn == place ? left : 0, &own));
    return left ? NO_ROOM : NULL;
}

/* What several ranks must know of the prefabs before they fill a grid. */
struct survey {
    bool is_occupant[MOST_SCATTERED_PREFABS];
    bool has_placed_occupants;
};

/* Only an instance shows what a prefab has. No observer hears of one that is destroyed at once, and
 * the submission frees its handle, so that the others come in the same order as on one rank. */
static struct survey survey_prefabs(tw_context *tw, const tw_spawner_state *state)
{
    struct survey survey = {0};

    for (size_t i = 0; i < state->count; i++) {
        const tw_entity sample = tw_instantiate(tw, state->prefabs[i].key + strlen(PREFIX));

        survey.is_occupant[i] = tw_has(tw, sample, tw_occupant);
        survey.has_placed_occupants |= survey.is_occupant[i] && tw_has(tw, sample, Position);
        tw_destroy(tw, sample);
        tw_submit(tw);
    }
    return survey;
}

/* The mark goes into dumps, so one that is used as a scene is not filled again. */
static void scatter(tw_context *tw)
{
    const tw_spawner_state *state = tw_state(tw, tw_spawner_state);
    const tw_grid *grid = tw_find_service(tw, TW_GRID_SERVICE, TW_GRID_VERSION, sizeof *grid);
    const tw_shard *shard = tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof *shard);

    if (!tw_is_null(tw_find(tw, MARK)))
        return;
    if (grid && shard && shard->ranks(tw, shard) == 1)
        shard = NULL;

    const struct survey survey = grid && shard ? survey_prefabs(tw, state) : (struct survey){0};
    const bool is_first = !shard || !shard->rank(tw, shard);
    if (is_first || !grid) {
        const tw_entity mark = tw_spawn(tw);

        tw_set_name(tw, mark, MARK);
        if (shard && !grid)
            give_id(tw, mark, 0);
    }
    for (size_t i = 0; i < state->count; i++) {
        const char *key = state->prefabs[i].key, *prefab = key + strlen(PREFIX), *problem = NULL;
        const size_t first = 1 + i * MOST_INSTANCES, count = state->prefabs[i].instances;

        /* Occupants without a Position end up on every rank. If there are no others, one rank makes
         * them, so that all have them in the same order and go on to move their copies alike. */
        if (!survey.is_occupant[i])
            problem = scatter_prefab(tw, grid, shard, prefab, first, count);
        else if (survey.has_placed_occupants)
            problem = share_occupants(tw, grid, shard, prefab, first, count);
        else if (is_first)
            problem = scatter_prefab(tw, grid, NULL, prefab, first, count);
        if (problem) {
            tw_config_reject(tw, key, "%s", problem);
            return;
        }
    }
    tw_submit(tw);
}

/* The scenes' submission comes before the start, so `tickwell check` and a sweep's checks reach it.
 * Asking for no instances has the host refuse an unknown name, and suggest another. */
static void check_prefabs(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const tw_spawner_state *state = tw_state(tw, tw_spawner_state);

    if (!tw_is_null(tw_find(tw, MARK)))
        return;
    for (size_t i = 0; i < state->count; i++) {
        if (tw_instantiate_many(tw, state->prefabs[i].key + strlen(PREFIX), 0, NULL) != TW_OK)
            return;
    }
}

void scatter_init(tw_context *tw)
{
    tw_spawner_state *state = tw_state(tw, tw_spawner_state);

    for (const char *const *key = tw_config_keys(tw, NULL); *key; key++) {
        if (strncasecmp(*key, PREFIX, strlen(PREFIX)) != 0)
            continue;

        const int64_t instances = tw_config_integer_between(tw, *key, 0, 0, MOST_INSTANCES);
        if (state->count == MOST_SCATTERED_PREFABS) {
            tw_config_reject(tw, *key, "at most %d prefabs can be scattered",
                             MOST_SCATTERED_PREFABS);
        } else if (instances > 0) {
            state->prefabs[state->count].key = *key;
            state->prefabs[state->count++].instances = (size_t)instances;
        }
    }
    if (state->count == 0 || tw_is_reloading(tw))
        return;
    state->check = tw_register_subscriber(
        tw, TW_DESC(tw_subscriber_desc, .event = TW_SUBMISSION_STARTED, .name = "scatter",
                    .handler = check_prefabs, .flags = TW_ONCE));
    tw_on_start(tw, scatter);
}

void scatter_shutdown(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, tw_spawner_state)->check);
}
