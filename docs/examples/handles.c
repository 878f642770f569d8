/* How do I refer to another entity? Keep its handle. Once the entity is gone, reads through the
 * handle give null.
 *
 * Prints:
 *     the prey has 1 left
 *     the prey has 0 left
 *     the prey is gone */
#include <tickwell.h>

typedef struct {
    int points;
} Health;
TW_TYPE(Health, points);

typedef struct {
    tw_entity prey;
} Hunter;
TW_TYPE(Hunter, prey);

static void bite(tw_context *tw, const tw_batch *batch)
{
    const Hunter *hunter = tw_read(batch, Hunter);

    for (size_t i = 0; i < batch->count; i++) {
        Health *health = tw_edit(tw, hunter[i].prey, Health);

        if (!health) {
            tw_log(tw, TW_INFO, "the prey is gone");
            continue;
        }
        tw_log(tw, TW_INFO, "the prey has %d left", --health->points);
        if (health->points == 0)
            tw_destroy(tw, hunter[i].prey);
    }
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Health);
    tw_component(tw, Hunter);

    const Hunter hunter = {tw_spawn_with(tw, tw_value(Health, &(Health){2}))};
    tw_spawn_with(tw, tw_value(Hunter, &hunter));
    return tw_system(tw, "bite", TW_FIXED, "Hunter", bite);
}

TW_STATELESS_PLUGIN("handles", "1.0", init, NULL);
