/* What a profiler or a leak checker needs to be left of a plugin, to name its functions later. */
#pragma once
#include <stdbool.h>

struct keeping {
    bool code;  /* stays loaded until the process ends */
    bool files; /* private copies outlast the process */
};

/* As TICKWELL_KEEP_PLUGINS says, or else for the tool that the process runs under. */
struct keeping keeping_wanted(void);
