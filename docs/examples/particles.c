/* How do I keep particles out of saves and network play? Spawn them as local entities. `update`
 * and `render` systems see them, but the simulation does not.
 *
 * Prints:
 *     1 of them, and the checksum is as it was
 *     2 of them, and the checksum is as it was */
#include <tickwell.h>

TW_TAG(Spark);

typedef struct {
    uint64_t checksum;
} State;
TW_OPAQUE_TYPE(State);

static void emit(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    if (tw_tick_number(tw) == 0)
        tw_state(tw, State)->checksum = tw_checksum(tw);
    tw_spawn_with(tw, tw_default(tw_local), tw_default(Spark));
}

static void report(tw_context *tw, const tw_batch *batch)
{
    const bool same = tw_checksum(tw) == tw_state(tw, State)->checksum;

    tw_log(tw, TW_INFO, "%zu of them, and the checksum %s", batch->count,
           same ? "is as it was" : "differs");
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Spark);
    tw_system(tw, "emit", TW_UPDATE, NULL, emit);
    return tw_system(tw, "report", TW_UPDATE, "Spark", report);
}

TW_PLUGIN("particles", "1.0", State, init, NULL);
