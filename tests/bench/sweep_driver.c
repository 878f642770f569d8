/* `sweep WORKLOAD RUNS [VARIANT]`: the real time, in nanoseconds a run, of many short runs of a
 * small Schelling town.
 *
 *     runs          `tickwell sweep` with two jobs
 *     runs one      the same with one job
 *     added         one job, less the same worlds opened, run and freed in this process
 *
 * Each run is a combination of its own, so each is also checked. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <libgen.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tickwell/run.h>
#include <time.h>
#include <unistd.h>

enum { PATH_SIZE = 4096, STEPS = 10 };

static void require(bool condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "sweep: %s\n", what);
        exit(1);
    }
}

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

/* Returns the nanoseconds, and sets a hash of the table. */
static double sweep(char *tickwell, char *world, long runs, const char *jobs, uint64_t *hash)
{
    char vary[64], ticks[32], job_count[32];
    char *const arguments[] = {tickwell, (char[]){"sweep"}, world, vary, ticks, job_count, NULL};
    posix_spawn_file_actions_t actions;
    FILE *table = tmpfile();
    long lines = 0;
    int status;
    pid_t child;

    require(table != NULL, "no temporary file");
    snprintf(vary, sizeof vary, "--vary=plugin.schelling.agents=1:%ld:1", runs);
    snprintf(ticks, sizeof ticks, "--ticks=%d", STEPS);
    snprintf(job_count, sizeof job_count, "--jobs=%s", jobs);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(table), STDOUT_FILENO);

    const double began = now();
    require(!posix_spawn(&child, tickwell, &actions, NULL, arguments, environ), tickwell);
    require(waitpid(child, &status, 0) == child && status == 0, "the sweep failed");

    const double took = now() - began;
    posix_spawn_file_actions_destroy(&actions);
    rewind(table);
    for (int byte; (byte = fgetc(table)) != EOF; lines += byte == '\n')
        *hash = *hash * 31 + (uint64_t)byte;
    fclose(table);
    require(lines == 1 + runs * (STEPS + 1), "the table lacks rows");
    return took;
}

static double loop(const char *path, long runs)
{
    const double began = now();

    for (long run = 1; run <= runs; run++) {
        char agents[64];
        const char *const overrides[] = {agents, NULL};
        tw_world *world;

        snprintf(agents, sizeof agents, "plugin.schelling.agents=%ld", run);
        require(tw_world_open(TW_DESC(tw_open_desc, .flags = TW_HEADLESS, .path = path,
                                      .overrides = overrides),
                              &world) == TW_OK &&
                    tw_world_start(world) == TW_OK,
                path);
        for (int step = 0; step < STEPS; step++)
            require(tw_world_step(world) == TW_OK, "a step failed");
        tw_world_free(world);
    }
    return now() - began;
}

int main(int argc, char **argv)
{
    char tickwell[PATH_SIZE], world[PATH_SIZE];
    uint64_t hash = 0;

    require(argc >= 3, "usage: sweep runs|added RUNS [one]");

    const bool subtracts = !strcmp(argv[1], "added");
    const bool has_one_job = subtracts || (argc > 3 && !strcmp(argv[3], "one"));
    const long runs = strtol(argv[2], NULL, 10);
    const char *folder = dirname(argv[0]);
    snprintf(tickwell, sizeof tickwell, "%s/../library/prefix/bin/tickwell", folder);
    snprintf(world, sizeof world, "%s/../library/prefix/share/tickwell/schelling.ini", folder);

    const double took = sweep(tickwell, world, runs, has_one_job ? "1" : "2", &hash) -
                        (subtracts ? loop(world, runs) : 0);
    printf("%s %ld %.0f %016llx\n", argv[1], runs, took > 0 ? took / (double)runs : 0,
           (unsigned long long)hash);
    return 0;
}
