#include "fixture.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("loop");

    add_tick_cases(suite);
    add_system_cases(suite);
    add_event_cases(suite);
    add_input_cases(suite);
    return suite;
}
