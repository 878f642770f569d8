#include "support/log.h"

#include <stdio.h>
#include <string.h>

char logged[8192];

void keep_in_logged(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                    const char *source TW_UNUSED, const char *message)
{
    const size_t length = strlen(logged);

    snprintf(logged + length, sizeof logged - length, "%s\n", message);
}
