/* What the mock is told to play, and when. */
#include "plugins/helpers.h"

#include <math.h>
#include <tickwell.h>
#include <tickwell/renderer.h>
#include <tickwell/testing.h>

typedef struct {
    int32_t shots;
} Trigger;

TW_TYPE(Trigger, shots);

static void shoot(tw_context *tw, const tw_batch *batch)
{
    for (int32_t i = 0; i < tw_read(batch, Trigger)->shots; i++)
        tw_play_sound(tw, "shot.wav", 1, 0);
}

static tw_test *test;
static tw_context *host;
static tw_entity gun;

static void open_range(void)
{
    test = tw_test_open(NULL);
    host = tw_test_context(test);
    tw_provide_mock_renderer(host, true);
    tw_component_with(host, Trigger, TW_RESET_INPUT);
    tw_system(host, "shoot", TW_FIXED, "Trigger", shoot);
    tw_test_start(test);
    gun = tw_spawn_with(host, tw_default(Trigger));
    tw_test_require(test, tw_keep_steps(host, 100));
    tw_test_step(test, 2);
}

static void close_range(void)
{
    tw_test_free(test);
}

/* Returns the step. */
static uint64_t fire(int32_t shots)
{
    tw_input(host, gun, Trigger, &(Trigger){shots});
    tw_test_step(test, 1);
    return tw_step_number(host) - 1;
}

static void correct(uint64_t at, int32_t shots)
{
    tw_test_require(test, tw_correct_input(host, at, gun, Trigger, &(Trigger){shots}));
}

static size_t shots_after_rewind(uint64_t to)
{
    tw_test_require(test, tw_rewind(host, to));
    tw_test_step(test, 1);
    return tw_test_sound_count(test, "shot.wav");
}

START_TEST(effects_arrive_in_order_and_within_their_ranges)
{
    const uint64_t checksum = tw_checksum(host);
    char name[] = "a.wav";

    tw_play_sound(host, name, 0.5F, -0.25F);
    name[0] = 'b';
    tw_play_sound(host, name, 7, NAN);
    ck_assert_uint_eq(tw_checksum(host), checksum);
    tw_test_step(test, 3);
    ck_assert_str_eq(tw_mock_sound(host, 0)->name, "a.wav");
    ck_assert_float_eq(tw_mock_sound(host, 0)->volume, 0.5F);
    ck_assert_float_eq(tw_mock_sound(host, 0)->pan, -0.25F);
    ck_assert_str_eq(tw_mock_sound(host, 1)->name, "b.wav");
    ck_assert_float_eq(tw_mock_sound(host, 1)->volume, 1);
    ck_assert_float_eq(tw_mock_sound(host, 1)->pan, 0);
    ck_assert_ptr_null(tw_mock_sound(host, 2));
    tw_test_forget(test);
    ck_assert_uint_eq(tw_test_sound_count(test, "a.wav"), 0);
}
END_TEST

START_TEST(a_step_that_runs_again_does_not_play_twice)
{
    const uint64_t first = fire(2);

    tw_test_step(test, _i ? 50 : 2);
    fire(1);
    ck_assert_uint_eq(shots_after_rewind(first), 3);
    ck_assert_uint_eq(shots_after_rewind(first - 1), 3);
    ck_assert_uint_eq(shots_after_rewind(first + 1), 3);
}
END_TEST

START_TEST(an_effect_that_a_correction_brings_is_played_once)
{
    const uint64_t earlier = fire(1);

    tw_test_step(test, 3);
    correct(earlier + 2, 1);
    ck_assert_uint_eq(shots_after_rewind(earlier + 2), 2);
    ck_assert_uint_eq(shots_after_rewind(earlier), 2);
}
END_TEST

START_TEST(an_effect_that_a_correction_moves_is_not_repeated)
{
    const uint64_t guessed = fire(1);

    tw_test_step(test, 3);
    correct(guessed, 0);
    correct(guessed + 2, 1);
    ck_assert_uint_eq(shots_after_rewind(guessed), 1);
    ck_assert_uint_eq(shots_after_rewind(guessed + 1), 1);
}
END_TEST

START_TEST(an_effect_that_comes_to_light_too_late_is_left_out)
{
    const uint64_t long_ago = fire(0);

    tw_test_step(test, 30);
    correct(long_ago, 1);
    ck_assert_uint_eq(shots_after_rewind(long_ago), 0);
}
END_TEST

START_TEST(music_is_sent_only_when_it_changes)
{
    for (int i = 0; i < 3; i++) {
        tw_play_music(host, "passed over.ogg", 1);
        tw_play_music(host, "theme.ogg", 1);
        tw_test_step(test, 1);
    }
    tw_play_music(host, "theme.ogg", 0.5F);
    tw_test_step(test, 2);
    tw_play_music(host, NULL, 1);
    tw_test_step(test, 2);
    ck_assert(tw_mock_sound(host, 0)->is_music);
    ck_assert_str_eq(tw_mock_sound(host, 0)->name, "theme.ogg");
    ck_assert_float_eq(tw_mock_sound(host, 1)->volume, 0.5F);
    ck_assert_ptr_null(tw_mock_sound(host, 2)->name);
    ck_assert_ptr_null(tw_mock_sound(host, 3));
}
END_TEST

START_TEST(a_world_without_a_renderer_is_silent_and_goes_on)
{
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = start(world);

    tw_play_sound(tw, "shot.wav", 1, 0);
    tw_play_music(tw, "theme.ogg", 1);
    step(world, 1);
    ck_assert_ptr_null(tw_mock_sound(tw, 0));
    tw_play_sound(tw, NULL, 1, 0);
    assert_contains(tw_error(tw), "tw_play_sound: the name is null");
    tw_world_free(world);
}
END_TEST

START_TEST(a_test_opens_a_world_with_a_window_on_the_recording_mock)
{
    tw_test *windowed = tw_test_open(TEST_SOURCE_DIR "/tests/render/fixtures/windowed.ini");
    tw_context *tw = tw_test_start(windowed);

    tw_play_sound(tw, "shot.wav", 1, 0);
    tw_test_step(windowed, 1);
    ck_assert_int_eq(tw_mock_drawing(tw, 0)->kind, TW_DRAW_CLEAR);
    ck_assert_uint_eq(tw_test_sound_count(windowed, "shot.wav"), 1);
    ck_assert_ptr_null(strstr(tw_test_log(windowed), "warning"));
    tw_test_free(windowed);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("sound");
    TCase *range = tcase_create("range");
    TCase *others = tcase_create("others");

    tcase_add_checked_fixture(range, open_range, close_range);
    tcase_add_test(range, effects_arrive_in_order_and_within_their_ranges);
    tcase_add_loop_test(range, a_step_that_runs_again_does_not_play_twice, 0, 2);
    tcase_add_test(range, an_effect_that_a_correction_brings_is_played_once);
    tcase_add_test(range, an_effect_that_a_correction_moves_is_not_repeated);
    tcase_add_test(range, an_effect_that_comes_to_light_too_late_is_left_out);
    tcase_add_test(range, music_is_sent_only_when_it_changes);
    tcase_add_test(others, a_world_without_a_renderer_is_silent_and_goes_on);
    tcase_add_test(others, a_test_opens_a_world_with_a_window_on_the_recording_mock);
    suite_add_tcase(suite, range);
    suite_add_tcase(suite, others);
    return suite;
}
