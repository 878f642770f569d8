/* How do I use several cores? Mark the system as parallel, and set `threads` in world.ini. Each
 * job has its own scratch for sums, and the scratches are merged in order.
 *
 * Prints:
 *     10000 points in all
 *     20000 points in all
 *     30000 points in all */
#include <tickwell.h>

typedef struct {
    int points;
} Health;
TW_TYPE(Health, points);

typedef struct {
    int total;
} Sum;
TW_TYPE(Sum, total);

static void heal(tw_context *tw, const tw_batch *batch)
{
    Health *health = tw_write(batch, Health);
    Sum *sum = tw_scratch(tw, Sum);

    for (size_t i = 0; i < batch->count; i++)
        sum->total += ++health[i].points;
}

static void merge(tw_context *tw, const void *scratch, void *data TW_UNUSED)
{
    const Sum *sum = scratch;

    tw_state(tw, Sum)->total += sum->total;
}

static void report(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_log(tw, TW_INFO, "%d points in all", tw_state(tw, Sum)->total);
    tw_state(tw, Sum)->total = 0;
}

static tw_status init(tw_context *tw)
{
    tw_component(tw, Health);
    tw_spawn_many(tw, 10000, NULL, tw_default(Health));
    return tw_register_system(tw,
                              TW_DESC(tw_system_desc, .name = "heal", .query = "mut Health",
                                      .run = heal, .flags = TW_PARALLEL, .scratch = TW_TYPE_OF(Sum),
                                      .merge = merge, .end = report));
}

TW_PLUGIN("parallel", "1.0", Sum, init, NULL);
