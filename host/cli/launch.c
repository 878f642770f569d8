#include "cli/launch.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 10000000 };

static bool read_variable(const char *name, uint64_t *number)
{
    const char *text = getenv(name);

    if (!text || !strspn(text, "0123456789"))
        return false;
    *number = strtoull(text, NULL, 10);
    return *number <= MOST_RANKS;
}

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
        if (read_variable(launchers[i].rank, &launch.rank) &&
            read_variable(launchers[i].ranks, &launch.ranks) && launch.rank < launch.ranks &&
            !getenv(launchers[i].unless))
            return launch;
    }
    return (struct launch){0, 1};
}
