/* What the suites of this folder share: one world a test, whose log is also a record of calls. */
#pragma once
#include "support/support.h"

#include <tickwell/testing.h>

/* Made by open_world, and freed by the test case. */
extern tw_test *test;
extern tw_world *world;
extern tw_context *host;

/* `keys` are lines for [world]. */
void open_world(const char *keys);
void close_world(void);

/* A test case that calls `open`, unless it is null, before each test, and close_world after. */
TCase *world_case(const char *name, void (*open)(void));

void add_plugin(tw_plugin_desc plugin);
#define ADD_PLUGIN(...) add_plugin(*TW_DESC(tw_plugin_desc, __VA_ARGS__))

#define say(tw, ...) tw_log(tw, TW_INFO, __VA_ARGS__)
#define assert_logged(text) assert_contains(tw_test_log(test), text)
#define assert_not_logged(text) \
    ck_assert_msg(!strstr(tw_test_log(test), text), "in the log: %s", tw_test_log(test))
#define assert_log(text) ck_assert_str_eq(tw_test_log(test), text)

TCase *startup_case(void);
TCase *settings_case(void);
TCase *services_case(void);
TCase *reload_case(void);
TCase *reload_files_case(void);
TCase *all_or_nothing_case(void);
TCase *coming_and_going_case(void);
TCase *scene_edits_case(void);
