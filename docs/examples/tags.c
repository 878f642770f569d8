/* How do I leave some entities out? A tag is a component without data, and `!` in a query excludes
 * it. Adding one takes effect at the next submission, which is when the step ends.
 *
 * Prints:
 *     2 awake
 *     1 awake */
#include <tickwell.h>

TW_TAG(Cat);
TW_TAG(Asleep);

static void tire(tw_context *tw, const tw_batch *batch)
{
    tw_add_tag(tw, batch->entities[0], Asleep);
    tw_log(tw, TW_INFO, "%zu awake", batch->count);
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Cat);
    tw_component(tw, Asleep);
    tw_spawn_many(tw, 2, NULL, tw_default(Cat));
    return tw_system(tw, "tire", TW_FIXED, "Cat, !Asleep", tire);
}

TW_STATELESS_PLUGIN("tags", "1.0", init, NULL);
