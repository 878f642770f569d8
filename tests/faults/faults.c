/* The suite for what happens when memory runs out or a limit is reached. */
#include "faults/faults.h"

#include <stdio.h>
#include <string.h>

char logged[4096];

static void keep_line(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                      const char *source TW_UNUSED, const char *message)
{
    const size_t length = strlen(logged);

    snprintf(logged + length, sizeof logged - length, "%s\n", message);
}

const tw_world_desc logging_options = {
    .size = sizeof logging_options, .log_level = TW_WARNING, .log = keep_line};

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");

    suite_add_tcase(suite, allocations_case());
    suite_add_tcase(suite, dropped_case());
    suite_add_tcase(suite, limits_case());
    return suite;
}
