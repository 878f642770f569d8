/* The renderer adapter, against the mock; and the draw plugin. */
#include "plugins/helpers.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <tickwell/plugins/draw.h>

static const tw_colour RED = {255, 0, 0, 255};
static char heard[256];

static tw_world *world_running(tw_phase phase, tw_batch_fn *system, bool mock)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = 64));

    if (mock)
        ck_assert_int_eq(tw_provide_mock_renderer(tw_world_context(world), true), TW_OK);
    tw_system(tw_world_context(world), "artist", phase, NULL, system);
    start(world);
    return world;
}

static void draw_one_of_each(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_clear_frame(tw, RED);
    tw_set_camera(tw, &(tw_camera){10, 20, 64, 18});
    tw_draw_rectangles(tw, TW_IN_WORLD, (tw_rectangle[]){{.x = 1}, {.x = 2}}, 2);
    tw_draw_circles(tw, TW_IN_WORLD, NULL, 0);
    tw_draw_circles(tw, TW_IN_WORLD, &(tw_circle){.radius = 3}, 1);
    tw_draw_lines(tw, TW_IN_WORLD, &(tw_line){.to_y = 4}, 1);
    tw_draw_sprites(tw, TW_IN_WORLD, "fish.png", &(tw_sprite){.width = 5}, 1);
    tw_draw_text(tw, TW_ON_SCREEN, &(tw_label){.size = 6}, "tick %d", (int)tw_tick_number(tw));
}

START_TEST(the_mock_keeps_the_last_frames_calls_in_order)
{
    tw_world *world = world_running(TW_RENDER, draw_one_of_each, true);
    tw_context *tw = tw_world_context(world);

    step(world, 3);
    for (size_t i = 0; i < 6; i++)
        ck_assert_int_eq(tw_mock_drawing(tw, i)->kind, TW_DRAW_CLEAR + i);
    ck_assert_ptr_null(tw_mock_drawing(tw, 6));

    const tw_drawing *rectangles = tw_mock_drawing(tw, 1);
    ck_assert_uint_eq(rectangles->count, 2);
    ck_assert_float_eq(rectangles->items.rectangles[1].x, 2);
    ck_assert_float_eq(rectangles->scale, 20);
    ck_assert_float_eq(rectangles->offset_x, 640 - 10 * 20);
    ck_assert_float_eq(rectangles->offset_y, 360 - 20 * 20);
    ck_assert_str_eq(tw_mock_drawing(tw, 4)->text, "fish.png");
    ck_assert_str_eq(tw_mock_drawing(tw, 5)->text, "tick 2");
    ck_assert_float_eq(tw_mock_drawing(tw, 5)->scale, 1);
    finish(world);
}
END_TEST

static void read_a_key(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_key_down(tw, "a");
}

START_TEST(misuse_names_the_system_the_call_and_the_remedy)
{
    static const struct {
        tw_phase phase;
        tw_batch_fn *system;
        bool mock;
        const char *message;
    } cases[] = {
        {TW_RENDER, draw_one_of_each, false, "tw_clear_frame: this world has no renderer; set"},
        {TW_FIXED, draw_one_of_each, true, "tw_clear_frame: only a render system may draw"},
        {TW_INPUT, draw_one_of_each, true, "tw_clear_frame: only a render system may draw"},
        {TW_FIXED, read_a_key, true, "tw_key_down: only input and render systems"},
    };
    tw_world *world = world_running(cases[_i].phase, cases[_i].system, cases[_i].mock);

    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(tw_world_context(world)), "host.artist");
    assert_contains(tw_error(tw_world_context(world)), cases[_i].message);
    tw_world_free(world);
}
END_TEST

static void draw_no_array(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_draw_lines(tw, TW_IN_WORLD, NULL, 1);
}

static void draw_no_image(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_draw_sprites(tw, TW_IN_WORLD, NULL, &(tw_sprite){.width = 5}, 1);
}

static void draw_no_label(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_draw_text(tw, TW_ON_SCREEN, NULL, "score");
}

static void set_no_camera(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_set_camera(tw, NULL);
}

START_TEST(a_null_argument_of_a_drawing_is_named)
{
    static const struct {
        tw_batch_fn *system;
        const char *message;
    } cases[] = {
        {draw_no_array, "tw_draw_lines: the array is null"},
        {draw_no_image, "tw_draw_sprites: the image is null"},
        {draw_no_label, "tw_draw_text: the label or the text is null"},
        {set_no_camera, "tw_set_camera: the camera is null"},
    };
    tw_world *world = world_running(TW_RENDER, cases[_i].system, true);

    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(tw_world_context(world)), cases[_i].message);
    tw_world_free(world);
}
END_TEST

static void read_the_mouse(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    float x = -1;
    float y = -1;

    tw_mouse_position(tw, &x, &y);
    snprintf(heard, sizeof heard, "at %.0f %.0f, presses %u, %s", (double)x, (double)y,
             tw_button_presses(tw, 1), tw_button_down(tw, 1) ? "down" : "up");
    ck_assert(!tw_button_down(tw, 0) && !tw_button_down(tw, 2) && !tw_button_down(tw, 33));
}

START_TEST(a_buttons_presses_last_one_tick_and_its_state_stays)
{
    tw_world *world = world_running(TW_INPUT, read_the_mouse, true);
    tw_context *tw = tw_world_context(world);

    tw_report_mouse(tw, 30, 40);
    tw_report_button(tw, 1, true);
    tw_report_button(tw, 1, false);
    tw_report_button(tw, 1, true);
    step(world, 1);
    ck_assert_str_eq(heard, "at 30 40, presses 2, down");
    step(world, 1);
    ck_assert_str_eq(heard, "at 30 40, presses 0, down");
    tw_report_button(tw, 1, false);
    step(world, 1);
    ck_assert_str_eq(heard, "at 30 40, presses 0, up");
    finish(world);
}
END_TEST

START_TEST(without_a_renderer_the_mouse_reads_as_zero)
{
    tw_world *world = world_running(TW_INPUT, read_the_mouse, false);

    step(world, 1);
    ck_assert_str_eq(heard, "at 0 0, presses 0, up");
    finish(world);
}
END_TEST

START_TEST(a_second_renderer_is_refused)
{
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = tw_world_context(world);

    ck_assert_int_eq(tw_provide_mock_renderer(tw, false), TW_OK);
    ck_assert_int_eq(tw_provide_renderer(tw, TW_DESC(tw_renderer_desc, .data = NULL)),
                     TW_BAD_INPUT);
    assert_contains(tw_error(tw), "has a renderer already");
    tw_world_free(world);
}
END_TEST

static void hear(const char *text)
{
    snprintf(heard + strlen(heard), sizeof heard - strlen(heard), "%s ", text);
}

static void poll_device(tw_context *tw TW_UNUSED, void *data)
{
    hear(data);
}

static bool begin_odd_frames(tw_context *tw, void *data TW_UNUSED, uint32_t *width,
                             uint32_t *height)
{
    hear("begin");
    *width = *height = 100;
    return tw_tick_number(tw) % 2 == 1;
}

static void draw_on_device(tw_context *tw TW_UNUSED, void *data TW_UNUSED,
                           const tw_drawing *drawing)
{
    if (drawing->kind == TW_DRAW_CIRCLES)
        hear(drawing->scale == 100.0F / 64 ? "circle" : "misplaced");
}

static void end_on_device(tw_context *tw TW_UNUSED, void *data TW_UNUSED)
{
    hear("end");
}

START_TEST(an_embedding_programs_renderer_may_skip_frames)
{
    static char name[] = "poll";
    tw_world *world = tw_world_new(NULL);
    tw_context *tw = tw_world_context(world);

    heard[0] = '\0';
    tw_provide_renderer(tw, TW_DESC(tw_renderer_desc, .data = name, .poll = poll_device,
                                    .begin_frame = begin_odd_frames, .draw = draw_on_device,
                                    .end_frame = end_on_device));
    tw_system(tw, "artist", TW_RENDER, NULL, draw_one_of_each);
    start(world);
    step(world, 2);
    ck_assert_str_eq(heard, "poll begin poll begin circle end ");
    finish(world);
}
END_TEST

static void hear_event(tw_context *tw TW_UNUSED, const tw_events *events)
{
    char text[128];

    hear(events->type->name);
    tw_format_field(&events->type->fields[0], events->payloads, text, sizeof text);
    hear(text);
}

static void hear_presses(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    char text[32];

    snprintf(text, sizeof text, "%u%s", tw_key_presses(tw, "a"), tw_key_down(tw, "A") ? "+" : "-");
    hear(text);
}

START_TEST(each_press_is_seen_once_however_many_steps_a_tick_has)
{
    tw_world *world = world_running(TW_INPUT, hear_presses, true);
    tw_context *tw = tw_world_context(world);
    const tw_subscription keys = tw_subscribe(tw, "Key*", hear_event);

    heard[0] = '\0';
    tw_report_key(tw, "A", true);
    tw_report_key(tw, "a", false);
    tw_report_key(tw, "a", true);
    tw_report_key(tw, "a", true);
    tw_world_tick(world, 0);
    tw_world_tick(world, 5.0 / 64);
    tw_world_tick(world, 5.0 / 64);
    ck_assert_str_eq(heard, "2+ 0+ KeyPressed \"a\" KeyReleased \"a\" KeyPressed \"a\" 0+ ");
    tw_dispose(tw, keys);
    finish(world);
}
END_TEST

static tw_mouse_event last_click;

static void keep_click(tw_context *tw TW_UNUSED, const tw_events *events)
{
    last_click = *tw_payload(events, MousePressed);
}

START_TEST(a_click_arrives_in_world_units)
{
    tw_world *world = world_running(TW_RENDER, draw_one_of_each, true);
    tw_context *tw = tw_world_context(world);
    const tw_subscription clicks = tw_on(tw, MousePressed, keep_click);

    step(world, 1);
    tw_report_mouse(tw, 740, 320);
    tw_report_button(tw, TW_RIGHT_BUTTON, true);
    tw_report_mouse(tw, 0, 0);
    step(world, 1);
    ck_assert_float_eq(last_click.x, 15);
    ck_assert_float_eq(last_click.y, 18);
    ck_assert_uint_eq(last_click.button, TW_RIGHT_BUTTON);
    tw_dispose(tw, clicks);
    finish(world);
}
END_TEST

static tw_world *drawing_world(void)
{
    tw_world *world = WORLD_WITH("motion", "draw");

    tw_provide_mock_renderer(tw_world_context(world), true);
    start(world);
    return world;
}

START_TEST(draw_interpolates_between_fixed_steps)
{
    tw_world *world = drawing_world();
    tw_context *tw = tw_world_context(world);

    tw_spawn_with(tw, tw_value(Position, &(Position){100, 0}), tw_default(Shape),
                  tw_value(Velocity, &(Velocity){256, 0}));
    tw_world_tick(world, 0);
    ck_assert_float_eq(tw_mock_drawing(tw, 0)->items.rectangles->x, 100);
    tw_world_tick(world, 2.25 / 64);
    ck_assert_float_eq(tw_mock_drawing(tw, 0)->items.rectangles->x, 105);
    tw_world_tick(world, 0.5 / 64);
    ck_assert_float_eq(tw_mock_drawing(tw, 0)->items.rectangles->x, 107);
    finish(world);
}
END_TEST

START_TEST(draw_paints_layers_in_order_and_like_things_in_one_call)
{
    tw_world *world = drawing_world();
    tw_context *tw = tw_world_context(world);
    const Sprite fish = {.image = "fish.png", .layer = -3, .faces_velocity = true};
    const Shape ball = {.radius = 1, .layer = 127};

    for (int i = 0; i < 10; i++) {
        tw_spawn_with(tw, tw_default(Position), tw_value(Shape, &ball));
        tw_spawn_with(tw, tw_default(Position), tw_value(Sprite, &fish),
                      tw_value(Velocity, &(Velocity){0, 1}));
    }
    tw_spawn_with(tw, tw_value(Camera, &(Camera){128, 0, RED}));
    step(world, 1);
    ck_assert_uint_eq(tw_mock_drawing(tw, 0)->items.colour->red, 255);
    ck_assert_str_eq(tw_mock_drawing(tw, 1)->text, "fish.png");
    ck_assert_float_eq_tol(tw_mock_drawing(tw, 1)->items.sprites[9].angle, (float)M_PI_2, 1e-5F);
    ck_assert_int_eq(tw_mock_drawing(tw, 2)->kind, TW_DRAW_CIRCLES);
    ck_assert_uint_eq(tw_mock_drawing(tw, 2)->count, 10);
    ck_assert_float_eq(tw_mock_drawing(tw, 2)->scale, 10);
    ck_assert_ptr_null(tw_mock_drawing(tw, 3));
    finish(world);
}
END_TEST

START_TEST(frames_between_steps_leave_the_checksum_alone)
{
    uint64_t checksums[2];

    for (int i = 0; i < 2; i++) {
        const int frames_a_step = i ? 8 : 1;
        tw_world *world = drawing_world();
        tw_context *tw = tw_world_context(world);

        tw_spawn_with(tw, tw_default(Position), tw_default(Shape),
                      tw_value(Velocity, &(Velocity){3, 4}));
        for (int frame = 0; frame < 10 * frames_a_step; frame++)
            tw_world_tick(world, 1.0 / 64 / frames_a_step);
        ck_assert_uint_eq(tw_step_number(tw), 10);
        checksums[i] = tw_checksum(tw);
        finish(world);
    }
    ck_assert_uint_eq(checksums[0], checksums[1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("renderer adapter");
    TCase *all = tcase_create("all");

    tcase_add_test(all, the_mock_keeps_the_last_frames_calls_in_order);
    tcase_add_loop_test(all, misuse_names_the_system_the_call_and_the_remedy, 0, 4);
    tcase_add_loop_test(all, a_null_argument_of_a_drawing_is_named, 0, 4);
    tcase_add_test(all, a_buttons_presses_last_one_tick_and_its_state_stays);
    tcase_add_test(all, without_a_renderer_the_mouse_reads_as_zero);
    tcase_add_test(all, a_second_renderer_is_refused);
    tcase_add_test(all, an_embedding_programs_renderer_may_skip_frames);
    tcase_add_test(all, each_press_is_seen_once_however_many_steps_a_tick_has);
    tcase_add_test(all, a_click_arrives_in_world_units);
    tcase_add_test(all, draw_interpolates_between_fixed_steps);
    tcase_add_test(all, draw_paints_layers_in_order_and_like_things_in_one_call);
    tcase_add_test(all, frames_between_steps_leave_the_checksum_alone);
    suite_add_tcase(suite, all);
    return suite;
}
