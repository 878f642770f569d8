#include "cli/launch.h"

#include "cli/arguments.h"

#include <stdlib.h>

enum { MOST_RANKS = 10000000 };

struct launch launch_from_environment(void)
{
    static const struct {
        const char *rank, *ranks, *unless;
    } launchers[] = {
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", ""},
        {"PMI_RANK", "PMI_SIZE", ""},
        {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", ""},
        /* A batch script has these two as well, although it runs only once. */
        {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_JOB_ID"},
    };
    struct launch launch = {0, 1};

    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++) {
        if (arguments_scan_count(getenv(launchers[i].rank), MOST_RANKS, &launch.rank) &&
            arguments_scan_count(getenv(launchers[i].ranks), MOST_RANKS, &launch.ranks) &&
            launch.rank < launch.ranks && !getenv(launchers[i].unless))
            return launch;
    }
    return (struct launch){0, 1};
}
