/* How do I add and remove a component often? Make it sparse. It is used as any other, but the
 * entity's other components stay where they are when it comes or goes.
 *
 * Prints:
 *     stunned
 *     recovered
 *     stunned */
#include <tickwell.h>

typedef struct {
    int points;
} Health;
TW_TYPE(Health, points);
TW_TAG(Stunned);

static void stun(tw_context *tw, const tw_batch *batch)
{
    tw_add_many(tw, batch->entities, batch->count, Stunned, NULL);
    tw_log(tw, TW_INFO, "stunned");
}

static void recover(tw_context *tw, const tw_batch *batch)
{
    tw_remove_many(tw, batch->entities, batch->count, Stunned);
    tw_log(tw, TW_INFO, "recovered");
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Health);
    tw_component_with(tw, Stunned, TW_SPARSE);
    tw_spawn_with(tw, tw_default(Health));
    tw_system(tw, "stun", TW_FIXED, "Health, !Stunned", stun);
    return tw_system(tw, "recover", TW_FIXED, "Health, Stunned", recover);
}

TW_STATELESS_PLUGIN("sparse", "1.0", init, NULL);
