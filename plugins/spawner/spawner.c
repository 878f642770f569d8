/* Instantiates prefabs at a rate, or in bursts. */
#include "scatter.h"

#include <string.h>
#include <tickwell/plugins/motion.h>
#include <tickwell/plugins/spawner.h>

enum { MOST_IN_A_STEP = 1 << 20 };

static Position point_in_unit_disc(tw_random *random)
{
    Position point;

    do {
        point.x = tw_random_range(random, -1, 1);
        point.y = tw_random_range(random, -1, 1);
    } while (point.x * point.x + point.y * point.y > 1);
    return point;
}

static void place(tw_context *tw, tw_entity entity, const Spawner *spawner, Position centre,
                  Position offset)
{
    tw_set(
        tw, entity, Position,
        &(Position){centre.x + offset.x * spawner->radius, centre.y + offset.y * spawner->radius});

    Velocity *velocity = tw_edit(tw, entity, Velocity);
    if (velocity) {
        velocity->x += offset.x * spawner->speed;
        velocity->y += offset.y * spawner->speed;
    }
}

static void spawn_due(tw_context *tw, tw_entity source, Spawner *spawner, Position centre)
{
    char prefab[sizeof spawner->prefab + 1] = "";
    tw_random random = tw_random_for(tw, source);

    memcpy(prefab, spawner->prefab, sizeof spawner->prefab);
    if (spawner->due > MOST_IN_A_STEP) {
        tw_fail(tw, "a Spawner owes %g of \"%s\"; the most in one step is %d", (double)spawner->due,
                prefab, MOST_IN_A_STEP);
        return;
    }

    const uint32_t count = (uint32_t)spawner->due;
    spawner->due -= (float)count;
    for (uint32_t i = 0; i < count; i++) {
        const tw_entity entity = tw_instantiate(tw, prefab);
        if (tw_is_null(entity))
            return;
        place(tw, entity, spawner, centre, point_in_unit_disc(&random));
    }
}

static void spawn(tw_context *tw, const tw_batch *batch)
{
    Spawner *spawner = tw_write(batch, Spawner);
    const Position *position = tw_read(batch, Position);

    for (size_t i = 0; i < batch->count; i++) {
        spawner[i].due += spawner[i].rate * batch->dt;
        if (spawner[i].due >= 1)
            spawn_due(tw, batch->entities[i], &spawner[i],
                      position ? position[i] : (Position){0, 0});
    }
}

static tw_status spawner_init(tw_context *tw)
{
    tw_component(tw, Position);
    tw_component(tw, Velocity);
    tw_component(tw, Spawner);
    scatter_init(tw);
    return tw_system(tw, "spawn", TW_FIXED, "mut Spawner, ?Position", spawn);
}

TW_PLUGIN("spawner", "1.1", tw_spawner_state, spawner_init, scatter_shutdown);
