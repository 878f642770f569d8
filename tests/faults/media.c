/* Refuses each allocation of a run with actions, typed text and sound in turn. */
#include "support/allocator.h"
#include "support/log.h"
#include "support/support.h"

#include <tickwell.h>
#include <tickwell/renderer.h>
#include <tickwell/run.h>

static const tw_world_desc logging_options = {.size = sizeof logging_options,
                                              .log = keep_in_logged};

static tw_status play(tw_world *world)
{
    tw_context *tw = tw_world_context(world);
    tw_status status = tw_world_start(world);

    if (!status) {
        tw_report_axis(tw, "pad1 left trigger", 1);
        tw_report_text(tw, "x");
        status = tw_world_step(world);
    }
    return status;
}

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_result)
{
    const char *const overrides[] = {"plugin.arcade.effect=a.wav", "plugin.arcade.music=b.ogg",
                                     "plugin.arcade.action.fire=pad left trigger",
                                     "plugin.arcade.types=yes", NULL};
    const char *path = test_write_file("world.ini", "[world]\nrenderer = sdl\n[plugin.arcade]\n");
    size_t number = 0;

    do {
        tw_world *world;

        allocator_install(SIZE_MAX);
        logged[0] = '\0';
        allocator_refuse(++number, _i);

        const tw_status status =
            tw_world_open(TW_DESC(tw_open_desc, .flags = TW_MOCK_RENDERER, .path = path,
                                  .overrides = overrides, .world = &logging_options),
                          &world);
        if (status || play(world)) {
            ck_assert(allocator_has_refused());
            assert_contains(logged, "memory");
        } else {
            assert_contains(logged, "fire 1.0");
            assert_contains(logged, "typed 78");
            ck_assert_str_eq(tw_mock_sound(tw_world_context(world), 0)->name, "b.ogg");
            ck_assert_str_eq(tw_mock_sound(tw_world_context(world), 1)->name, "a.wav");
        }
        tw_world_free(world);
        ck_assert_uint_eq(allocator_bytes(), 0);
    } while (allocator_has_refused());
    ck_assert_uint_gt(number, 10);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("media without memory");
    TCase *all = tcase_create("all");

    tcase_add_loop_test(all, each_refused_allocation_gives_an_error_or_the_usual_result, 0, 2);
    suite_add_tcase(suite, all);
    return suite;
}
