/* `models MODEL STEPS [arrays]`: the processor time of a whole process that runs a textbook model,
 * in nanoseconds a step, over several seeds. The process is `tickwell run`, or arrays_driver.c.
 *
 * The two draw different numbers, so no checksum can be equal. Instead the driver fails unless the
 * work that they do, summed over the seeds, is within a tenth. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <libgen.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/run.h>
#include <unistd.h>

enum { SEEDS = 12, PATH_SIZE = 4096 };

typedef struct {
    bool happy;
} Resident;
TW_TYPE(Resident, happy);

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "models: %s\n", what);
        exit(1);
    }
}

/* Returns the nanoseconds, and sets `*printed` to the number that the output starts with. */
static double run(char *const *arguments, double *printed)
{
    posix_spawn_file_actions_t actions;
    char output[256] = "";
    struct rusage usage;
    int ends[2], status;
    pid_t child;

    require(pipe(ends) == 0, "no pipe");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    require(!posix_spawn(&child, arguments[0], &actions, NULL, arguments, environ), arguments[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    require(wait4(child, &status, 0, &usage) == child && status == 0, "a run failed");
    require(read(ends[0], output, sizeof output - 1) > 0, "a run printed nothing");
    close(ends[0]);
    *printed = strtod(output, NULL);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e9 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e3;
}

static double count_unhappy(tw_context *tw, const tw_query *residents)
{
    double unhappy = 0;

    for (const tw_batch *batch = tw_first(tw, residents); batch; batch = tw_next(batch)) {
        for (size_t i = 0; i < batch->count; i++)
            unhappy += !tw_read(batch, Resident)[i].happy;
    }
    return unhappy;
}

/* What arrays_driver.c prints for the same model. */
static double work_of(const char *model, const char *path, const char *seed, long steps)
{
    const bool is_town = !strcmp(model, "schelling"), is_sky = !strcmp(model, "flocking");
    const char *const overrides[] = {seed, NULL};
    tw_world *world;
    double work = 0;

    require(tw_world_open(
                TW_DESC(tw_open_desc, .flags = TW_HEADLESS, .path = path, .overrides = overrides),
                &world) == TW_OK &&
                tw_world_start(world) == TW_OK,
            path);

    tw_context *tw = tw_world_context(world);
    const tw_query *agents = tw_query_new(tw, is_town  ? "Resident"
                                              : is_sky ? "Position, Velocity"
                                                       : "Animal");
    const spatial_service *spatial =
        is_sky ? tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service) : NULL;
    const spatial_grid grid =
        spatial ? spatial->open_wrapped(tw, spatial, "Velocity", 15) : (spatial_grid){0};
    for (long step = 0; step < steps; step++) {
        require(tw_world_step(world) == TW_OK, tw_error(tw));
        if (!spatial) {
            work += is_town ? count_unhappy(tw, agents) : (double)tw_count(tw, agents);
            continue;
        }
        spatial->refresh(tw, spatial, grid);
        for (const tw_batch *batch = tw_first(tw, agents); batch; batch = tw_next(batch)) {
            for (size_t i = 0; i < batch->count; i++)
                work += (double)spatial->within(
                    tw, spatial, grid, (spatial_circle){tw_read(batch, Position)[i], 15}, NULL, 0);
        }
    }
    tw_world_free(world);
    return work;
}

int main(int argc, char **argv)
{
    char arrays[PATH_SIZE], tickwell[PATH_SIZE], world[PATH_SIZE];
    double nanoseconds = 0, our_work = 0, their_work = 0, printed;

    require(argc >= 3, "usage: models MODEL STEPS [arrays]");

    const bool is_baseline = argc > 3 && !strcmp(argv[3], "arrays");
    const long steps = strtol(argv[2], NULL, 10);
    const char *folder = dirname(argv[0]);
    snprintf(arrays, sizeof arrays, "%s/arrays", folder);
    snprintf(tickwell, sizeof tickwell, "%s/../library/prefix/bin/tickwell", folder);
    snprintf(world, sizeof world, "%s/../library/prefix/share/tickwell/%s.ini", folder, argv[1]);
    for (int number = 1; number <= SEEDS; number++) {
        char seed[32];

        snprintf(seed, sizeof seed, "world.seed=%d", number);

        char *const theirs[] = {arrays, argv[1], strchr(seed, '=') + 1, NULL};
        char *const ours[] = {
            tickwell,
            (char[]){"run"},
            world,
            (char[]){"--headless"},
            (char[]){"--ticks"},
            argv[2],
            (char[]){"--set"},
            seed,
            (char[]){"--set=plugin.stats.enabled=no"}, /* as the arrays measure nothing */
            NULL};
        nanoseconds += run(is_baseline ? theirs : ours, &printed);
        if (is_baseline)
            continue;
        run(theirs, &printed);
        their_work += printed;
        our_work += work_of(argv[1], world, seed, steps);
    }
    if (fabs(our_work - their_work) > their_work / 10) {
        fprintf(stderr, "models: the plugin did %.0f, and the arrays %.0f\n", our_work, their_work);
        return 1;
    }
    printf("%s %ld %.0f -\n", argv[1], steps, nanoseconds / SEEDS / (double)steps);
    return 0;
}
