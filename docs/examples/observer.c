/* How do I act when an entity dies? Observe TW_REMOVED. The batch still shows the values that the
 * entities had.
 *
 * Prints:
 *     died with -2 points */
#include <tickwell.h>

typedef struct {
    int points;
} Health;
TW_TYPE(Health, points);

typedef struct {
    tw_subscription subscription;
} State;
TW_OPAQUE_TYPE(State);

static void burn(tw_context *tw, const tw_batch *batch)
{
    Health *health = tw_write(batch, Health);

    for (size_t i = 0; i < batch->count; i++) {
        health[i].points -= 6;
        if (health[i].points <= 0)
            tw_destroy(tw, batch->entities[i]);
    }
}

static void mourn(tw_context *tw, const tw_batch *batch)
{
    const Health *health = tw_read(batch, Health);

    for (size_t i = 0; i < batch->count && batch->cause == TW_CAUSE_DESTROY; i++)
        tw_log(tw, TW_INFO, "died with %d points", health[i].points);
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Health);
    tw_spawn_with(tw, tw_value(Health, &(Health){10}));
    tw_state(tw, State)->subscription = tw_observe(tw, TW_REMOVED, "Health", mourn);
    return tw_system(tw, "burn", TW_FIXED, "mut Health", burn);
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, State)->subscription);
}

TW_PLUGIN("observer", "1.0", State, init, shut_down);
