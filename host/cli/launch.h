/* What a launcher, such as mpirun or srun, has told this process. */
#pragma once
#include <stdint.h>

struct launch {
    uint64_t rank, ranks;
};

/* Rank 0 of 1 if there is no launcher. */
struct launch launch_from_environment(void);
