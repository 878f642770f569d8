/* Groups of systems, as a plugin declares them. */
#include "fixture.h"

#include <tickwell/run.h>

#define declare(tw, ...) \
    assert_ok(tw_register_system_group(tw, TW_DESC(tw_system_group_desc, __VA_ARGS__)))

static void add_abc(tw_context *tw)
{
    add_noting_system(tw, "a", TW_FIXED, NULL);
    add_noting_system(tw, "b", TW_FIXED, NULL);
    add_noting_system(tw, "c", TW_FIXED, NULL);
}

#define assert_step(expected)   \
    do {                        \
        step();                 \
        assert_trace(expected); \
    } while (0)

START_TEST(a_system_runs_while_it_and_all_its_groups_are_on)
{
    declare(host, .name = "one", .systems = "a, b, ?absent");
    declare(host, .name = "two", .systems = "b", .flags = TW_DISABLED);
    add_abc(host);
    ck_assert(!tw_system_enabled(host, "@two"));
    start();
    assert_step("a c ");
    assert_ok(tw_enable_system_group(host, "two", true));
    assert_step("a b c ");
    assert_ok(tw_enable_system(host, "a", false));
    assert_ok(tw_enable_system_group(host, "one", false));
    ck_assert(!tw_system_enabled(host, "b") && !tw_system_enabled(host, "@one"));
    assert_step("c ");
    assert_ok(tw_enable_system_group(host, "one", true));
    assert_step("b c ");
    ck_assert_int_eq(tw_enable_system_group(host, "onne", true), TW_BAD_INPUT);
    assert_contains(tw_error(host), "unknown group \"onne\"; did you mean \"one\"?");
}

START_TEST(no_member_runs_while_nothing_matches_the_requirement)
{
    add_abc(host);
    declare(host, .name = "game", .systems = "a, c", .required = "Marked");
    start();
    assert_step("b ");

    const tw_entity entity = tw_spawn(host);
    tw_add_tag(host, entity, Marked);
    assert_step("a b c ");
    tw_destroy(host, entity);
    assert_step("b ");
}

START_TEST(constraints_hold_for_each_member_within_its_phase)
{
    add_noting_system(host, "last", TW_FIXED, TW_DESC(tw_system_desc, .after = "@game, ?@absent"));
    add_abc(host);
    add_noting_system(host, "show", TW_LATE, NULL);
    declare(host, .name = "game", .systems = "last, a, b");
    declare(host, .name = "menu", .systems = "show, c", .before = "@game");
    start();
    assert_step("c a b last show ");
}

START_TEST(bad_declarations_are_all_reported)
{
    add_abc(host);
    add_noting_system(host, "show", TW_LATE, NULL);
    declare(host, .name = "game", .systems = "a", .required = "Marked");
    declare(host, .name = "game", .required = "Value");
    declare(host, .name = "menu", .systems = "show", .before = "@game");
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "group \"game\" cannot require \"Value\"");
    assert_contains(logged, "\"host.show\" cannot run before \"host.a\"");
}

START_TEST(a_snapshot_keeps_the_switch)
{
    add_abc(host);
    declare(host, .name = "game", .systems = "a, b");
    start();
    assert_ok(tw_save_snapshot(host, test_path("on.tws")));
    assert_ok(tw_enable_system_group(host, "game", false));
    assert_ok(tw_save_snapshot(host, test_path("off.tws")));
    assert_ok(tw_load_snapshot(host, test_path("on.tws"), 0));
    assert_step("a b c ");
    assert_ok(tw_load_snapshot(host, test_path("off.tws"), 0));
    assert_step("c ");
}

static tw_status init_game(tw_context *tw)
{
    add_abc(tw);
    declare(tw, .name = "game", .systems = "a");
    declare(tw, .name = "menu", .systems = "b", .required = "Marked");
    return TW_OK;
}

START_TEST(a_reload_keeps_the_switch_and_the_requirement)
{
    make_world(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    add_plugin("arcade", init_game, NULL);
    start();
    assert_ok(tw_enable_system_group(host, "game", false));
    assert_ok(tw_world_reload(world, "arcade"));
    assert_step("c ");
    tw_add_tag(host, tw_spawn(host), Marked);
    assert_step("b c ");
}

START_TEST(a_rewind_repeats_a_switch_and_a_step_back_undoes_it)
{
    add_abc(host);
    declare(host, .name = "game", .systems = "a, b");
    start();
    assert_ok(tw_keep_steps(host, 8));
    step();
    step();
    assert_ok(tw_amend_system(host, "@game", false));
    step();
    trace[0] = '\0';
    assert_ok(tw_rewind(host, 1));
    assert_trace("a b c c ");
    assert_ok(tw_step_back(host, 1));
    assert_step("a b c ");
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("groups");
    TCase *tests = add_case(suite, "groups");

    tcase_add_test(tests, a_system_runs_while_it_and_all_its_groups_are_on);
    tcase_add_test(tests, no_member_runs_while_nothing_matches_the_requirement);
    tcase_add_test(tests, constraints_hold_for_each_member_within_its_phase);
    tcase_add_test(tests, bad_declarations_are_all_reported);
    tcase_add_test(tests, a_snapshot_keeps_the_switch);
    tcase_add_test(tests, a_reload_keeps_the_switch_and_the_requirement);
    tcase_add_test(tests, a_rewind_repeats_a_switch_and_a_step_back_undoes_it);
    return suite;
}
