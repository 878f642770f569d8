#include "tick/playback.h"

#include "tick/state.h"

#include <xxhash.h>

size_t playback_pending_posts(const tw_world *world)
{
    return world->ticking->outbox.posts.count;
}

uint64_t playback_switches(const tw_world *world)
{
    const system_array *order = &world->ticking->schedule.order;
    uint64_t digest = 0;

    for (size_t i = 0; i < order->count; i++) {
        const enum system_switch switched = order->items[i]->state.switched;

        digest = XXH3_64bits_withSeed(&switched, sizeof switched, digest);
    }
    for (size_t i = 0; i < world->ticking->schedule.groups.count; i++) {
        const struct group *group = world->ticking->schedule.groups.items[i];

        if (group->exists)
            digest = XXH3_64bits_withSeed(&group->switched, sizeof group->switched, digest);
    }
    return digest;
}

uint64_t playback_queued(tw_world *world)
{
    const struct commands *commands = thread_commands(&world->thread);

    const size_t sizes[] = {commands->runs.count, commands->values.count};
    return XXH3_64bits_withSeed(commands->entities.items,
                                commands->entities.count * sizeof(tw_entity),
                                XXH3_64bits(sizes, sizeof sizes));
}

void playback_drop_inputs(tw_world *world)
{
    (void)inputs_take(&world->ticking->inputs, UINT64_MAX);
}

const struct events *playback_events(const tw_world *world)
{
    return &world->ticking->bus.events;
}

const struct schedule *playback_schedule(const tw_world *world)
{
    return &world->ticking->schedule;
}
