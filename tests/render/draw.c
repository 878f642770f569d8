/* The draw plugin's text, atlases, flips and animation, against the mock. */
#include "plugins/helpers.h"

#include <stdio.h>
#include <string.h>
#include <tickwell/plugins/draw.h>

static tw_world *world;
static tw_context *host;

static void open_world(void)
{
    world = WORLD_WITH("draw");
    tw_provide_mock_renderer(tw_world_context(world), true);
    host = start(world);
}

static void close_world(void)
{
    finish(world);
}

static tw_entity spawn_sprite(void)
{
    return tw_spawn_with(host, tw_default(Position), tw_value(Sprite, &(Sprite){.image = "a.png"}));
}

/* After a step: the first sprite's part of the mock's image, in pixels. */
static const char *part(void)
{
    static char text[64];

    step(world, 1);

    const tw_sprite *sprite = tw_mock_drawing(host, 0)->items.sprites;
    snprintf(text, sizeof text, "%g,%g %g,%g", sprite->left * 256, sprite->top * 256,
             sprite->right * 256, sprite->bottom * 256);
    return text;
}

START_TEST(frames_run_along_rows_and_flips_swap_sides)
{
    static const struct {
        tw_atlas atlas;
        tw_flip flip;
        const char *part;
    } cases[] = {
        {{16, 32, 100, 50, 0}, {0}, "16,32 116,82"},
        {{16, 32, 100, 50, 1}, {0}, "116,32 216,82"},
        {{16, 32, 100, 50, 2}, {0}, "16,82 116,132"},
        {{16, 32, 100, 50, 9}, {0}, "116,32 216,82"},
        {{0, 0, 64, 0, 3}, {0}, "192,0 256,256"},
        {{200, 0, 999, 8, 0}, {0}, "200,0 256,8"},
        {{16, 32, 100, 50, 0}, {true, false}, "116,32 16,82"},
        {{300, 0, 8, 8, 0}, {false, true}, "0,256 256,0"},
    };
    const tw_entity entity = spawn_sprite();

    tw_add(host, entity, tw_atlas, &cases[_i].atlas);
    tw_add(host, entity, tw_flip, &cases[_i].flip);
    ck_assert_str_eq(part(), cases[_i].part);
}
END_TEST

START_TEST(an_animation_repeats_stops_or_runs_backwards)
{
    static const struct {
        tw_animation animation;
        const char *frames;
    } cases[] = {
        {{3, 32, 0, false}, "12233112"},
        {{3, 32, 0, true}, "12233333"},
        {{3, -32, 0, false}, "33221133"},
        {{0, 32, 0, false}, "11111111"},
    };
    const tw_entity entity = spawn_sprite();
    char frames[9] = "";

    tw_add(host, entity, tw_atlas, &(tw_atlas){.width = 64, .frame = 1});
    tw_add(host, entity, tw_animation, &cases[_i].animation);
    for (int i = 0; i < 8; i++) {
        step(world, 1);
        frames[i] = (char)('0' + (int)(tw_mock_drawing(host, 0)->items.sprites->left * 4));
    }
    ck_assert_str_eq(frames, cases[_i].frames);
}
END_TEST

START_TEST(an_animation_is_the_same_after_a_rewind)
{
    tw_add(host, spawn_sprite(), tw_animation, &(tw_animation){.frames = 7, .rate = 11});
    tw_keep_steps(host, 10);
    step(world, 9);

    const uint64_t checksum = tw_checksum(host);
    ck_assert_int_eq(tw_rewind(host, 3), TW_OK);
    ck_assert_uint_eq(tw_checksum(host), checksum);
}
END_TEST

START_TEST(a_long_image_name_is_passed_whole)
{
    tw_image image;

    memset(&image, 'x', sizeof image);
    tw_add(host, spawn_sprite(), tw_image, &image);
    tw_add(host, spawn_sprite(), tw_image, &(tw_image){"xx"});
    tw_add(host, spawn_sprite(), tw_image, NULL);
    step(world, 1);
    ck_assert_uint_eq(strlen(tw_mock_drawing(host, 0)->text), sizeof image);
    ck_assert_str_eq(tw_mock_drawing(host, 1)->text, "xx");
    ck_assert_str_eq(tw_mock_drawing(host, 2)->text, "a.png");
}
END_TEST

static void assert_label(size_t index, const char *text, float x, float y)
{
    const tw_drawing *drawing = tw_mock_drawing(host, index);

    ck_assert_str_eq(drawing->text, text);
    ck_assert_float_eq(drawing->items.label->x, x);
    ck_assert_float_eq(drawing->items.label->y, y);
}

START_TEST(text_is_centred_line_by_line)
{
    const tw_text text = {"100%s\n\nZo\xc3\xab", 8, .anchor_x = 0.5F, .anchor_y = 0.5F};

    tw_spawn_with(host, tw_value(Position, &(Position){100, 50}), tw_value(tw_text, &text));
    step(world, 1);
    assert_label(0, "100%s", 90, 35);
    assert_label(1, "Zo\xc3\xab", 94, 55);
}
END_TEST

START_TEST(text_on_the_screen_keeps_to_its_corner_and_its_layer)
{
    const tw_text text = {"12", 20, .anchor_x = 1, .anchor_y = 1, .on_screen = true};

    tw_spawn_with(host, tw_value(Camera, &(Camera){.width = 10}));
    tw_spawn_with(host, tw_value(Position, &(Position){-8, -8}), tw_value(tw_text, &text));
    tw_spawn_with(host, tw_default(Position), tw_value(Shape, &(Shape){.radius = 1, .layer = 1}));
    spawn_sprite();
    step(world, 1);
    ck_assert_int_eq(tw_mock_drawing(host, 1)->kind, TW_DRAW_SPRITES);
    assert_label(2, "12", 1280 - 8 - 20, 720 - 8 - 25);
    ck_assert_float_eq(tw_mock_drawing(host, 2)->scale, 1);
    ck_assert_int_eq(tw_mock_drawing(host, 3)->kind, TW_DRAW_CIRCLES);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("draw");
    TCase *all = tcase_create("all");

    tcase_add_checked_fixture(all, open_world, close_world);
    tcase_add_loop_test(all, frames_run_along_rows_and_flips_swap_sides, 0, 8);
    tcase_add_loop_test(all, an_animation_repeats_stops_or_runs_backwards, 0, 4);
    tcase_add_test(all, an_animation_is_the_same_after_a_rewind);
    tcase_add_test(all, a_long_image_name_is_passed_whole);
    tcase_add_test(all, text_is_centred_line_by_line);
    tcase_add_test(all, text_on_the_screen_keeps_to_its_corner_and_its_layer);
    suite_add_tcase(suite, all);
    return suite;
}
