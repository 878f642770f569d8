/* The page's files, which the build compiles in so that they cannot go missing. */
#pragma once
#include <stddef.h>

struct asset {
    const char *name; /* null after the last */
    const char *text;
};

extern const struct asset assets[];
