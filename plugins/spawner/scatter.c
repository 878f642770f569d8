#include "scatter.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <tickwell/plugins/grid.h>
#include <tickwell/plugins/motion.h>

#define PREFIX "scatter."
#define MARK "spawner.scattered"
enum { MOST_INSTANCES = 10000000, BLIND_TRIES = 64 };

/* This and the next two return null, or the reason that they cannot. */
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

static const char *scatter_prefab(tw_context *tw, const tw_grid *grid, const char *prefab,
                                  size_t count)
{
    const char *problem = NULL;
    tw_random random = tw_random_stream(tw);

    for (size_t made = 0; !problem && made < count; made++) {
        const tw_entity instance = tw_instantiate(tw, prefab);

        if (tw_is_null(instance))
            break;
        if (grid && tw_has(tw, instance, tw_occupant))
            problem = place_on_grid(tw, grid, instance, &random);
        else if (tw_has(tw, instance, Position))
            problem = place_in_bounds(tw, instance, &random);
        else
            problem = "the prefab has neither a tw_occupant nor a Position";
    }
    return problem;
}

/* The mark goes into dumps, so one that is used as a scene is not filled again. */
static void scatter(tw_context *tw)
{
    const tw_spawner_state *state = tw_state(tw, tw_spawner_state);
    const tw_grid *grid = tw_find_service(tw, TW_GRID_SERVICE, TW_GRID_VERSION, sizeof *grid);

    if (!tw_is_null(tw_find(tw, MARK)))
        return;
    tw_set_name(tw, tw_spawn(tw), MARK);
    for (size_t i = 0; i < state->count; i++) {
        const char *key = state->prefabs[i].key;
        const char *problem =
            scatter_prefab(tw, grid, key + strlen(PREFIX), state->prefabs[i].instances);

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

    for (size_t i = 0; i < state->count && tw_is_null(tw_find(tw, MARK)); i++) {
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
