/* Usage, alone or under mpirun: shard WORLD.ini STEPS [OVERRIDE...]
 * Each rank prints its milliseconds a step, its peak memory in MiB, the bytes and the messages that
 * it sends in a step, and the shared checksum. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <tickwell/plugins/shard.h>
#include <tickwell/run.h>
#include <time.h>

enum { WARMING_STEPS = 4 };

static double milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void take_steps(tw_world *world, long count)
{
    while (count-- > 0)
        tw_world_step(world);
}

static void measure(tw_world *world, long steps)
{
    tw_context *tw = tw_world_context(world);
    const tw_shard *shard = tw_find_service(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, sizeof *shard);
    tw_shard_summary summary = {0};
    struct rusage usage;

    take_steps(world, WARMING_STEPS);

    const tw_shard_traffic before = shard ? shard->traffic(tw, shard) : (tw_shard_traffic){0};
    const double began = milliseconds();
    take_steps(world, steps);

    const double time = milliseconds() - began;
    const tw_shard_traffic after = shard ? shard->traffic(tw, shard) : before;
    getrusage(RUSAGE_SELF, &usage);
    if (shard)
        shard->summarize(tw, shard, &summary);
    printf("%.3f %.1f %.0f %.1f %016" PRIx64 "\n", time / (double)steps,
           (double)usage.ru_maxrss / 1024, (double)(after.bytes - before.bytes) / (double)steps,
           (double)(after.messages - before.messages) / (double)steps, summary.checksum);
}

int main(int count, char **words)
{
    const long steps = count > 2 ? strtol(words[2], NULL, 10) : 0;
    tw_world *world = NULL;

    if (steps <= 0 || tw_world_open(TW_DESC(tw_open_desc, .path = words[1],
                                            .overrides = (const char *const *)words + 3),
                                    &world) != TW_OK)
        return 2;
    if (tw_world_start(world) == TW_OK)
        measure(world, steps);

    const tw_status status = tw_world_shutdown(world);
    tw_world_free(world);
    return status != TW_OK;
}
