/* Actions, gamepads and typed text, against the mock. */
#include "plugins/helpers.h"

#include <tickwell.h>
#include <tickwell/renderer.h>
#include <tickwell/testing.h>

static tw_test *test;
static tw_context *host;
static const char *default_keys = "space, mouse left, pad a, pad2 right trigger";
static const char *action_read = "fire";

/* What the input system saw in the last tick. */
static tw_action_state fire;
static bool has_second_gamepad;
static char typed[64];

static void look(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    fire = tw_action(tw, action_read);
    has_second_gamepad = tw_key_down(tw, "pad2");
    snprintf(typed, sizeof typed, "%s", tw_typed_text(tw));
}

static tw_status game_init(tw_context *tw)
{
    tw_bind(tw, "fire", default_keys);
    return tw_system(tw, "look", TW_INPUT, NULL, look);
}

static void open_game(const char *setting)
{
    static const tw_plugin_desc game = {sizeof game, TW_SDK_VERSION, "game", "1",
                                        .init = game_init};

    test = tw_test_open(NULL);
    host = tw_test_context(test);
    tw_provide_mock_renderer(host, true);
    tw_test_require(test, tw_world_add_plugin(tw_test_world(test), &game));
    if (setting)
        tw_test_set(test, "game", "action.fire", setting);
}

static void start_game(const char *setting)
{
    open_game(setting);
    tw_test_start(test);
}

static bool fires(const char *key)
{
    tw_report_key(host, key, true);
    tw_test_step(test, 2);

    const bool down = fire.down;
    tw_report_key(host, key, false);
    tw_test_step(test, 1);
    ck_assert(!fire.down);
    return down;
}

START_TEST(an_action_follows_each_of_its_keys)
{
    start_game(NULL);
    ck_assert(fires("space"));
    ck_assert(fires("pad1 a"));
    ck_assert(fires("pad8 a"));
    ck_assert(fires("pad2 right trigger"));
    ck_assert(!fires("pad1 right trigger"));
    ck_assert(!fires("a"));
    tw_report_button(host, TW_LEFT_BUTTON, true);
    tw_test_step(test, 1);
    ck_assert(fire.down && fire.presses == 1 && fire.amount == 1);
    tw_test_step(test, 1);
    ck_assert(fire.down && fire.presses == 0);
    tw_test_free(test);
}
END_TEST

START_TEST(a_setting_replaces_the_keys)
{
    start_game("Left Shift, \",\", F12, \xc3\xa9");
    ck_assert(!fires("space"));
    ck_assert(fires("left shift") && fires(",") && fires("f12") && fires("\xc3\xa9"));
    tw_test_free(test);
}
END_TEST

START_TEST(an_unknown_key_or_action_is_named_with_the_nearest)
{
    static const struct {
        const char *setting, *keys, *read, *message;
    } cases[] = {
        {"x, spcae", "x", "fire", "there is no key \"spcae\"; did you mean \"space\"?"},
        {"Enter", "x", "fire", "there is no key \"Enter\"; did you mean \"return\"?"},
        {"pad3 strat", "x", "fire", "did you mean \"pad3 start\"?"},
        {"pad9 a", "x", "fire", "setting \"action.fire\""},
        {"pad1 right stick right now", "x", "fire", "there is no key"},
        {NULL, "f25", "fire", "tw_bind: action \"fire\": there is no key \"f25\""},
        {NULL, "x", "fira", "has not called tw_bind for \"fira\"; did you mean \"fire\"?"},
    };

    default_keys = cases[_i].keys;
    action_read = cases[_i].read;
    open_game(cases[_i].setting);
    ck_assert(tw_world_start(tw_test_world(test)) || tw_world_step(tw_test_world(test)));
    assert_contains(tw_test_log(test), cases[_i].message);
    tw_test_discard(test);
}
END_TEST

START_TEST(a_tap_between_steps_is_held_until_the_next)
{
    start_game(NULL);
    tw_report_key(host, "space", true);
    tw_report_key(host, "space", false);
    for (uint32_t presses = 1; tw_step_number(host) == 0; presses = 0) {
        tw_world_tick(tw_test_world(test), tw_fixed_dt(host) / 4);
        ck_assert(fire.down && fire.amount == 1 && fire.presses == presses);
    }
    tw_test_step(test, 1);
    ck_assert(!fire.down);

    tw_pause(host, true);
    tw_report_key(host, "space", true);
    tw_report_key(host, "space", false);
    tw_test_step(test, 2);
    ck_assert(!fire.down);
    tw_test_free(test);
}
END_TEST

START_TEST(a_shaky_trigger_is_one_press_with_its_amount)
{
    static const struct {
        float amount;
        bool down;
    } moves[] = {{0.3F, false}, {0.5F, true}, {0.45F, true}, {0.6F, true}, {0.35F, false}};

    start_game(NULL);
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++) {
        tw_report_axis(host, "pad2 right trigger", moves[i].amount);
        tw_test_step(test, 1);
        ck_assert_float_eq(fire.amount, moves[i].amount);
        ck_assert_int_eq(fire.down, moves[i].down);
    }
    ck_assert_uint_eq(tw_test_event_count(test, KeyPressed), 1);
    ck_assert_str_eq(tw_test_event(test, KeyReleased, 0)->key, "pad2 right trigger");
    tw_test_free(test);
}
END_TEST

START_TEST(an_unplugged_gamepad_lets_go_of_its_own_keys)
{
    start_game(NULL);
    tw_report_key(host, "pad2", true);
    tw_report_key(host, "pad2 a", true);
    tw_report_key(host, "pad1 b", true);
    tw_test_step(test, 1);
    ck_assert(has_second_gamepad && fire.down);
    tw_report_key(host, "pad2", false);
    tw_test_step(test, 1);
    ck_assert(!has_second_gamepad && !fire.down);
    ck_assert_uint_eq(tw_test_event_count(test, KeyPressed), 2);
    ck_assert_uint_eq(tw_test_event_count(test, KeyReleased), 1);
    tw_test_free(test);
}
END_TEST

START_TEST(typed_text_lasts_one_tick)
{
    start_game(NULL);
    tw_report_text(host, "Zo");
    tw_report_text(host, "\xff");
    tw_report_text(host, "\xc3\xab\b");
    tw_test_step(test, 1);
    ck_assert_str_eq(typed, "Zo\xc3\xab\b");
    tw_test_step(test, 1);
    ck_assert_str_eq(typed, "");
    tw_test_free(test);
}
END_TEST

START_TEST(the_simulation_may_not_read_an_action)
{
    open_game(NULL);
    tw_bind(host, "fire", "x");
    tw_system(host, "cheat", TW_FIXED, NULL, look);
    tw_test_start(test);
    ck_assert_int_eq(tw_world_step(tw_test_world(test)), TW_MISUSE);
    assert_contains(tw_error(host), "tw_action: only input and render systems");
    tw_test_discard(test);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("controls");
    TCase *all = tcase_create("all");

    tcase_add_test(all, an_action_follows_each_of_its_keys);
    tcase_add_test(all, a_setting_replaces_the_keys);
    tcase_add_loop_test(all, an_unknown_key_or_action_is_named_with_the_nearest, 0, 7);
    tcase_add_test(all, a_tap_between_steps_is_held_until_the_next);
    tcase_add_test(all, a_shaky_trigger_is_one_press_with_its_amount);
    tcase_add_test(all, an_unplugged_gamepad_lets_go_of_its_own_keys);
    tcase_add_test(all, typed_text_lasts_one_tick);
    tcase_add_test(all, the_simulation_may_not_read_an_action);
    suite_add_tcase(suite, all);
    return suite;
}
