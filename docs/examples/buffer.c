/* How do I give an entity a list? A buffer component is an array that can grow.
 *
 * Prints:
 *     1 so far, the last in step 0
 *     2 so far, the last in step 1
 *     3 so far, the last in step 2 */
#include <tickwell.h>

typedef struct {
    int step;
} Footprint;
TW_TYPE(Footprint, step);

static void walk(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        size_t count;

        tw_append(tw, batch->entities[i], Footprint, &(Footprint){(int)tw_step_number(tw)});
        const Footprint *trail = tw_read_buffer(batch, i, Footprint, &count);
        tw_log(tw, TW_INFO, "%zu so far, the last in step %d", count, trail[count - 1].step);
    }
}

static tw_status init(tw_context *tw)
{
    tw_component_with(tw, Footprint, TW_BUFFER);
    tw_spawn_with(tw, tw_default(Footprint));
    return tw_system(tw, "walk", TW_FIXED, "mut Footprint", walk);
}

TW_STATELESS_PLUGIN("buffer", "1.0", init, NULL);
