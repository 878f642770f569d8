/* Plugins whose sections are added to the file of a running world, or taken out of it. */
#include "reload/harness.h"
#include "support/allocator.h"

#include <tickwell/introspect.h>
#include <tickwell/plugins/motion.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

#define MOTION "[plugin.motion]\n"
#define VISITOR "[plugin.visitor]\n"

static void start_with(const char *sections)
{
    char text[512];

    snprintf(text, sizeof text, "reload = yes\n%s", sections);
    open_world(text);
    tw_test_start(test);
    if (tw_type_by_name(host, "Position"))
        tw_spawn_with(host, tw_value(Position, &(Position){1, 2}));
    tw_test_step(test, 1);
}

/* As a new file, which differs from the old however soon it follows. */
static void save(const char *sections)
{
    char text[512];

    snprintf(text, sizeof text, "[world]\nreload = yes\n%s", sections);
    ck_assert_int_eq(rename(test_write_file("new.ini", text), test_path("world.ini")), 0);
    tw_test_forget(test);
}

static void edit(const char *sections)
{
    save(sections);
    ck_assert_msg(tw_world_reload(world, NULL) == TW_OK, "%s", tw_test_log(test));
}

static void expect_refusal(const char *sections, const char *reason)
{
    const uint64_t checksum = tw_checksum(host);

    save(sections);
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_BAD_INPUT);
    assert_logged(reason);
    ck_assert_uint_eq(tw_checksum(host), checksum);
    tw_test_step(test, 1);
}

START_TEST(a_new_plugin_starts_fresh_and_hears_of_what_exists)
{
    start_with(MOTION);
    edit(MOTION VISITOR);
    assert_logged("loaded plugin \"visitor\"");
    assert_logged("sees 1");
    assert_logged("starts after 0 steps");
    tw_test_step(test, 1);
    ck_assert_uint_eq(tw_entity_count(host), 2);
    ck_assert(tw_system_enabled(host, "visitor.stay"));
}

START_TEST(a_plugin_that_goes_takes_all_its_own_along_and_can_come_back)
{
    start_with(MOTION VISITOR);
    edit(_i ? MOTION VISITOR "enabled = no\n" : MOTION);
    assert_logged("leaves for good");
    assert_logged("unloaded plugin \"visitor\"");
    ck_assert_ptr_null(tw_type_by_name(host, "Visit"));
    ck_assert(!tw_system_enabled(host, "visitor.stay"));
    ck_assert_uint_eq(tw_entity_count(host), 2);
    tw_test_step(test, 1);
    edit(MOTION VISITOR);
    assert_logged("starts after 0 steps");
}

START_TEST(new_plugins_are_ordered_as_a_start_would_order_them)
{
    start_with("[plugin.lifetime]\n");
    edit(VISITOR "[plugin.lifetime]\n" MOTION);

    char order[256] = "";
    for (size_t i = 0; tw_system_at(host, i); i++)
        snprintf(order + strlen(order), sizeof order - strlen(order), "%s ",
                 tw_system_at(host, i)->plugin);
    assert_contains(order, "motion visitor lifetime");
}

START_TEST(an_edit_that_is_wrong_anywhere_changes_nothing)
{
    start_with(MOTION);
    expect_refusal(MOTION VISITOR "[plugin.absent]\n", "world.ini:5: plugin \"absent\" not found");
    expect_refusal(MOTION VISITOR "erly = 1\n", "world.ini:5: ");
    assert_logged("leaves for good");
    assert_not_logged("starts after");
    ck_assert_ptr_null(tw_type_by_name(host, "Visit"));
    expect_refusal(VISITOR, "world.ini:3: plugin \"visitor\" needs plugin \"motion\"");
    edit(MOTION VISITOR);
    tw_test_step(test, 2);
    expect_refusal(VISITOR, "needs plugin \"motion\"");
    expect_refusal(MOTION "[group.guests]\nsystems = visitor.stay\n",
                   "world.ini:5: unknown system \"visitor.stay\"");
    ck_assert(tw_system_enabled(host, "visitor.stay"));
}

START_TEST(what_a_new_init_spawns_is_discarded_with_its_handle)
{
    start_with(MOTION);
    edit(MOTION VISITOR "early = 1\n");
    assert_logged("what its init spawned or added is discarded");
    assert_logged("steps, alone");
}

START_TEST(a_new_path_is_a_reload_from_that_file)
{
    ck_assert_int_eq(symlink(TEST_PLUGIN_DIR "/counter_plain.so", test_path("one.so")), 0);
    ck_assert_int_eq(symlink(TEST_PLUGIN_DIR "/counter_wide.so", test_path("two.so")), 0);
    start_with("[plugin.counter]\npath = one.so\n");
    edit("[plugin.counter]\npath = two.so\n");
    tw_test_step(test, 1);
    assert_logged("build 2, init 2, speed 1: 1 body, mark 42, 1000 apart");
}

static tw_status look_for_builds(tw_context *tw)
{
    say(tw, "builds are %s", tw_find_service(tw, "builds", 1, 1) ? "there" : "gone");
    return TW_OK;
}

START_TEST(a_plugin_that_can_do_without_a_service_is_started_again)
{
    open_world("reload = yes\n[plugin.counter]\npath = " TEST_PLUGIN_DIR "/counter_plain.so");
    ADD_PLUGIN(.name = "user", .init = look_for_builds);
    tw_test_start(test);
    assert_logged("builds are there");
    edit("");
    assert_logged("builds are gone");
    expect_refusal("[plugin.user]\nenabled = no\n", "is part of the program");
}

START_TEST(an_edited_group_applies_and_ends_the_kept_steps)
{
    start_with(MOTION VISITOR);
    ck_assert_int_eq(tw_keep_steps(host, 8), TW_OK);
    tw_test_step(test, 3);
    edit(MOTION VISITOR "[group.guests]\nsystems = visitor.stay\nenabled = no\n");
    ck_assert(!tw_system_enabled(host, "visitor.stay"));
    ck_assert_uint_eq(tw_oldest_step(host), tw_step_number(host));
    expect_refusal(MOTION VISITOR "[group.guests]\nsystems = visitor.stay\nrequired = Vist\n",
                   "world.ini:7: `required` of group");
    ck_assert(!tw_system_enabled(host, "visitor.stay"));
    edit(MOTION VISITOR);
    ck_assert(tw_system_enabled(host, "visitor.stay"));
    ck_assert_ptr_null(tw_system_group_at(host, 0));
}

START_TEST(coming_and_going_is_all_or_nothing_when_any_one_allocation_fails)
{
    bool has_failed = true;

    test_copy_plugin("motion.so");
    test_copy_plugin("lifetime.so");
    test_copy_plugin("visitor.so");
    ck_assert_int_eq(unsetenv("TICKWELL_PLUGIN_PATH"), 0);
    for (size_t number = 1; has_failed; number++) {
        allocator_install(SIZE_MAX);
        start_with(MOTION "[plugin.lifetime]\n");
        const uint64_t checksum = tw_checksum(host);

        save(MOTION VISITOR);
        allocator_refuse(number, false);
        const tw_status status = tw_world_reload(world, NULL);
        has_failed = allocator_has_refused();
        allocator_refuse(0, false);
        if (tw_running(host)) {
            ck_assert(status == TW_OK || tw_checksum(host) == checksum);
            ck_assert_msg(tw_world_reload(world, NULL) == TW_OK, "%zu: %s", number,
                          tw_test_log(test));
            ck_assert(tw_system_enabled(host, "visitor.stay") &&
                      !tw_type_by_name(host, "Lifetime"));
        } else {
            ck_assert_int_eq(status, TW_NO_MEMORY);
        }
        close_world();
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
}

TCase *coming_and_going_case(void)
{
    TCase *tests = world_case("coming_and_going", NULL);

    tcase_add_test(tests, a_new_plugin_starts_fresh_and_hears_of_what_exists);
    tcase_add_loop_test(tests, a_plugin_that_goes_takes_all_its_own_along_and_can_come_back, 0, 2);
    tcase_add_test(tests, new_plugins_are_ordered_as_a_start_would_order_them);
    tcase_add_test(tests, an_edit_that_is_wrong_anywhere_changes_nothing);
    tcase_add_test(tests, what_a_new_init_spawns_is_discarded_with_its_handle);
    tcase_add_test(tests, a_new_path_is_a_reload_from_that_file);
    tcase_add_test(tests, a_plugin_that_can_do_without_a_service_is_started_again);
    tcase_add_test(tests, an_edited_group_applies_and_ends_the_kept_steps);
    tcase_add_test(tests, coming_and_going_is_all_or_nothing_when_any_one_allocation_fails);
    return tests;
}
