/* How do I act when a value changes? Watch the component, and observe TW_MODIFIED. Writing the
 * same value again is no change.
 *
 * Prints:
 *     8 became 9
 *     9 became 10 */
#include <tickwell.h>

typedef struct {
    int points;
} Health;
TW_TYPE(Health, points);

typedef struct {
    tw_subscription subscription;
} State;
TW_OPAQUE_TYPE(State);

static void heal(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Health *health = tw_write(batch, Health);

    for (size_t i = 0; i < batch->count; i++)
        health[i].points += health[i].points < 10;
}

static void report(tw_context *tw, const tw_batch *batch)
{
    const Health *old = tw_read_old(batch, Health);
    const Health *now = tw_read(batch, Health);

    for (size_t i = 0; i < batch->count; i++)
        tw_log(tw, TW_INFO, "%d became %d", old[i].points, now[i].points);
}

static tw_status init(tw_context *tw)
{
    tw_component_with(tw, Health, TW_WATCHED);
    tw_spawn_with(tw, tw_value(Health, &(Health){8}));
    tw_spawn_with(tw, tw_value(Health, &(Health){10}));
    tw_state(tw, State)->subscription = tw_observe(tw, TW_MODIFIED, "Health", report);
    return tw_system(tw, "heal", TW_FIXED, "mut Health", heal);
}

static void shut_down(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, State)->subscription);
}

TW_PLUGIN("modified", "1.0", State, init, shut_down);
