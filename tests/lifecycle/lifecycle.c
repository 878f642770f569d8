/* Components, entities, queries and lifecycle events: a case per topic. */
#include "lifecycle/fixture.h"

Suite *test_suite(void)
{
    Suite *suite = suite_create("lifecycle");

    suite_add_tcase(suite, reflection_cases());
    suite_add_tcase(suite, misuse_cases());
    suite_add_tcase(suite, submission_cases());
    suite_add_tcase(suite, queued_cases());
    suite_add_tcase(suite, queries_cases());
    suite_add_tcase(suite, changed_cases());
    suite_add_tcase(suite, components_cases());
    suite_add_tcase(suite, cleanup_cases());
    suite_add_tcase(suite, hierarchy_cases());
    suite_add_tcase(suite, names_cases());
    suite_add_tcase(suite, observers_cases());
    suite_add_tcase(suite, monitors_cases());
    suite_add_tcase(suite, hooks_cases());
    suite_add_tcase(suite, hooks_ndebug_cases());
    suite_add_tcase(suite, hooks_forced_cases());
    suite_add_tcase(suite, memory_cases());
    suite_add_tcase(suite, order_cases());
    suite_add_tcase(suite, shortcuts_cases());
    suite_add_tcase(suite, storage_cases());
    return suite;
}
