#include "scatter.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <tickwell/plugins/grid.h>
#include <tickwell/plugins/shard.h>

#define PREFIX "scatter."
#define MARK "spawner.scattered"
enum { MOST_INSTANCES = 10000000, BLIND_TRIES = 64 };

static void give_id(tw_context *tw, tw_entity entity, uint64_t number)
{
    const tw_stable_id id = tw_child_id(tw, tw_global(tw), number);

    tw_add(tw, entity, tw_stable_id, &id);
}

/* This and the next three return null, or the reason that they cannot. */
static const char *place_on_grid(tw_context *tw, const tw_grid *grid, tw_entity instance,
                                 tw_random *random)
{
    for (int tries = 0; tries < BLIND_TRIES; tries++) {
        if (grid->move(tw, grid, instance, grid->random_cell(tw, grid, random)))
            return NULL;
    }
    if (grid->move(tw, grid, instance, grid->random_empty(tw, grid, random)))
        return NULL;

    const uint32_t first = tw_random_below(random, grid->cells), width = (uint32_t)grid->width;
    for (uint32_t i = 0; i < grid->cells; i++) {
        const uint32_t index = (first + i) % grid->cells;

        if (grid->move(tw, grid, instance,
                       (tw_cell){(int32_t)(index % width), (int32_t)(index / width)}))
            return NULL;
    }
    return "the grid has no room for so many";
}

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
        return place_on_grid(tw, grid, instance, random);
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

/* The mark goes into dumps, so one that is used as a scene is not filled again. */
static void scatter(tw_context *tw)
{
    const tw_spawner_state *state = tw_state(tw, tw_spawner_state);
    const tw_grid *grid = tw_find_service(tw, TW_GRID_SERVICE, TW_GRID_VERSION, sizeof *grid);
    const tw_shard *ranks = tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof *ranks);
    /* Where an occupant finds room depends on all the others, so one rank fills a grid. */
    const tw_shard *shard = grid ? NULL : ranks;

    if (!tw_is_null(tw_find(tw, MARK)) || (grid && ranks && ranks->rank(tw, ranks)))
        return;

    const tw_entity mark = tw_spawn(tw);
    tw_set_name(tw, mark, MARK);
    if (shard)
        give_id(tw, mark, 0);
    for (size_t i = 0; i < state->count; i++) {
        const char *key = state->prefabs[i].key;
        const char *problem = scatter_prefab(tw, grid, shard, key + strlen(PREFIX),
                                             1 + i * MOST_INSTANCES, state->prefabs[i].instances);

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
