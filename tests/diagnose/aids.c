#include "diagnose/aids.h"

tw_test *test;
tw_context *host;
tw_entity subject;

void open_world(void)
{
    test = tw_test_open(NULL);
    host = tw_test_context(test);
    tw_component_with(host, Body, TW_TRANSIENT);
    tw_component(host, Link);
    tw_component_with(host, Stop, TW_BUFFER);
    tw_component(host, Marked);
    tw_component_with(host, Awake, TW_ENABLEABLE);
    tw_component_with(host, Socket, TW_CLEANUP);
    tw_event(host, Harm);
}

static void close_world(void)
{
    tw_test_free(test);
}

TCase *world_case(const char *name)
{
    TCase *made = tcase_create(name);

    tcase_add_checked_fixture(made, open_world, close_world);
    return made;
}

void start_world(uint32_t diagnostics)
{
    tw_test_require(test, tw_diagnose(host, diagnostics));
    tw_test_start(test);
    subject = tw_spawn_with(host, tw_default(Body), tw_default(Stop), tw_default(Awake));
    tw_test_require(test, tw_submit(host));
    tw_test_forget(test);
}

void add_system(const char *name, tw_batch_fn *run)
{
    tw_test_require(test, tw_system(host, name, TW_FIXED, NULL, run));
}

size_t count_in_log(const char *text)
{
    size_t count = 0;

    for (const char *at = strstr(tw_test_log(test), text); at; at = strstr(at + 1, text))
        count++;
    return count;
}

void gain_mass(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_edit(tw, subject, Body)->mass++;
}

void destroy_subject(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_destroy(tw, subject);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("aids");

    suite_add_tcase(suite, together_case());
    suite_add_tcase(suite, journal_case());
    suite_add_tcase(suite, trace_case());
    suite_add_tcase(suite, races_case());
    suite_add_tcase(suite, callbacks_case());
    suite_add_tcase(suite, leaks_case());
    suite_add_tcase(suite, listings_case());
    return suite;
}
