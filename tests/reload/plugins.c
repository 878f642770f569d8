/* The suite for plugins: their start, shutdown, settings, services and reload. */
#include "reload/harness.h"

tw_test *test;
tw_world *world;
tw_context *host;

void open_world(const char *keys)
{
    char text[1024];

    snprintf(text, sizeof text, "[world]\n%s\n", keys);
    test = tw_test_open(test_write_file("world.ini", text));
    world = tw_test_world(test);
    host = tw_test_context(test);
}

void close_world(void)
{
    if (test)
        tw_test_discard(test);
    test = NULL;
}

TCase *world_case(const char *name, void (*open)(void))
{
    TCase *tests = tcase_create(name);

    tcase_add_checked_fixture(tests, open, close_world);
    return tests;
}

void add_plugin(tw_plugin_desc plugin)
{
    tw_test_require(test, tw_world_add_plugin(world, &plugin));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("plugins");

    suite_add_tcase(suite, startup_case());
    suite_add_tcase(suite, settings_case());
    suite_add_tcase(suite, services_case());
    suite_add_tcase(suite, reload_case());
    suite_add_tcase(suite, reload_files_case());
    suite_add_tcase(suite, all_or_nothing_case());
    suite_add_tcase(suite, coming_and_going_case());
    suite_add_tcase(suite, scene_edits_case());
    return suite;
}
