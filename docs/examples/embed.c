/* How do I run a world in a program of my own? Make one, register with its context as a plugin's
 * init would, and tick it from your loop.
 *
 * Prints:
 *     60 steps in one second */
#include <stdio.h>
#include <tickwell/embed.h>

typedef struct {
    int count;
} Counter;
TW_TYPE(Counter, count);

static void count(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write(batch, Counter)->count++;
}

int main(void)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = 60));
    if (!world)
        return 1;

    tw_context *tw = tw_world_context(world);
    tw_component_with(tw, Counter, TW_SINGLETON);
    tw_system(tw, "count", TW_FIXED, "mut Counter", count);

    tw_status status = tw_world_start(world);
    for (int frame = 0; frame < 32 && status == TW_OK; frame++)
        status = tw_world_tick(world, 1.0 / 32);
    if (status == TW_OK)
        printf("%d steps in one second\n", tw_singleton(tw, Counter)->count);
    tw_world_free(world);
    return status != TW_OK;
}
