/* The suite for what happens when memory runs out, the disk is full or a limit is reached. */
#include "faults/faults.h"

const tw_world_desc logging_options = {
    .size = sizeof logging_options, .log_level = TW_WARNING, .log = keep_in_logged};

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");

    suite_add_tcase(suite, allocations_case());
    suite_add_tcase(suite, dropped_case());
    suite_add_tcase(suite, features_case());
    suite_add_tcase(suite, limits_case());
    suite_add_tcase(suite, plugins_case());
    suite_add_tcase(suite, writes_case());
    return suite;
}
