/* <tickwell/run.h>, from a program. */
#include "support/allocator.h"
#include "support/support.h"

#include <pthread.h>
#include <tickwell/run.h>

#define PARROT TEST_PLUGIN_DIR "/parrot.so"

typedef struct {
    double size;
    double seconds;
} Linked;

TW_TYPE(Linked, size, seconds);

static Linked last_seen;

static void keep_time(tw_context *tw, const tw_batch *batch)
{
    tw_state(tw, Linked)->seconds += batch->dt;
    last_seen = *tw_state(tw, Linked);
}

static tw_status init_linked(tw_context *tw)
{
    tw_state(tw, Linked)->size = tw_config_number(tw, "size", 0);
    return tw_system(tw, "keep_time", TW_UPDATE, NULL, keep_time);
}

static const tw_plugin_desc linked = {.size = sizeof linked,
                                      .sdk_version = TW_SDK_VERSION,
                                      .name = "linked",
                                      .state = TW_TYPE_OF(Linked),
                                      .init = init_linked};
static const tw_plugin_desc *const linked_plugins[] = {&linked, NULL};

struct ending {
    uint64_t ticks;
    uint64_t steps;
};

static tw_status note_ending(void *data, tw_world *world, size_t index, uint64_t ticks)
{
    tw_context *tw = tw_world_context(world);

    ((struct ending *)data)[index] = (struct ending){ticks, tw_step_number(tw)};
    return TW_OK;
}

static void open_text(tw_runner *runner, const char *text)
{
    const char *path = test_write_file("world.ini", text);

    ck_assert_int_eq(tw_runner_open(runner,
                                    TW_DESC(tw_open_desc, .path = path, .plugins = linked_plugins),
                                    NULL),
                     TW_OK);
}

START_TEST(a_linked_plugin_gets_its_settings_from_the_file)
{
    tw_runner *runner = tw_runner_new(TW_DESC(tw_runner_desc, .flags = TW_UNPACED, .max_ticks = 4));

    open_text(runner, "[world]\nfixed_rate = 8\n[plugin.linked]\nsize = 3\n");
    ck_assert_int_eq(tw_runner_run(runner), TW_OK);
    ck_assert_double_eq(last_seen.size, 3);
    ck_assert_double_eq(last_seen.seconds, 0.5);
    tw_runner_free(runner);
}
END_TEST

START_TEST(real_time_reaches_a_world_in_whole_frames)
{
    struct ending ending = {0};
    tw_runner *runner = tw_runner_new(
        TW_DESC(tw_runner_desc, .max_ticks = 5, .finished = note_ending, .data = &ending));

    open_text(runner, "[world]\nfixed_rate = 512\nframe_rate = 256\nmax_catch_up = 100000\n");
    ck_assert_int_eq(tw_runner_run(runner), TW_OK);
    ck_assert_uint_eq(ending.ticks, 5);
    ck_assert_uint_ge(ending.steps, 10);
    ck_assert_uint_eq(ending.steps % 2, 0);
    ck_assert_double_eq(last_seen.seconds, (double)ending.steps / 512);
    tw_runner_free(runner);
}
END_TEST

static void *stop_runner(void *runner)
{
    tw_runner_stop(runner);
    return NULL;
}

START_TEST(another_thread_can_stop_a_sleeping_runner)
{
    struct ending ending = {.ticks = 1};
    tw_runner *runner =
        tw_runner_new(TW_DESC(tw_runner_desc, .finished = note_ending, .data = &ending));
    pthread_t thread;

    ck_assert_int_eq(
        tw_runner_add(runner, tw_world_new(TW_DESC(tw_world_desc, .fixed_rate = 0.001))), TW_OK);
    ck_assert_int_eq(pthread_create(&thread, NULL, stop_runner, runner), 0);
    ck_assert_int_eq(tw_runner_run(runner), TW_OK);
    pthread_join(thread, NULL);
    ck_assert_uint_eq(ending.ticks, 0);
    tw_runner_free(runner);
}
END_TEST

static tw_status fail_third_tick(void *data, tw_world *world, size_t index, uint64_t ticks)
{
    (void)data;
    (void)world;
    (void)index;
    return ticks == 3 ? TW_FAILED : TW_OK;
}

START_TEST(a_callback_can_fail_the_run)
{
    struct ending ending = {0};
    tw_runner *runner =
        tw_runner_new(TW_DESC(tw_runner_desc, .flags = TW_UNPACED, .ticked = fail_third_tick,
                              .finished = note_ending, .data = &ending));

    open_text(runner, "[world]\n");
    ck_assert_int_eq(tw_runner_run(runner), TW_FAILED);
    ck_assert_uint_eq(ending.ticks, 3);
    tw_runner_free(runner);
}
END_TEST

static void count_errors(void *data, tw_log_level level, const char *source, const char *message)
{
    (void)source;
    (void)message;
    *(size_t *)data += level == TW_ERROR;
}

static tw_status open_and_run(const char *path, size_t *errors)
{
    static const char *const overrides[] = {"plugin.linked.size=2", "world.seed=4", NULL};
    const tw_world_desc *options = TW_DESC(tw_world_desc, .log = count_errors, .log_data = errors);
    tw_runner *runner = tw_runner_new(TW_DESC(tw_runner_desc, .flags = TW_UNPACED, .max_ticks = 1));
    tw_status status = TW_NO_MEMORY;

    *errors = !runner;
    if (runner)
        status = tw_runner_open(runner,
                                TW_DESC(tw_open_desc, .path = path, .overrides = overrides,
                                        .plugins = linked_plugins, .world = options),
                                NULL);
    if (status == TW_OK)
        status = tw_runner_run(runner);
    tw_runner_free(runner);
    return status;
}

START_TEST(each_failed_allocation_gives_an_error_and_no_leak)
{
    static const char *const texts[] = {
        "[world]\nbus = a\nplugin_path = x, y\n[plugin.linked]\n[plugin.parrot]\npath = " PARROT
        "\nlist = a,\n b\n[systems]\norder = parrot.act\n[system.parrot.rest]\nafter = "
        "parrot.act\n",
        "[world]\nsed = 1\n[wrold]\nwords\n[plugin.linked]\n"};
    const char *path = test_write_file("world.ini", texts[_i]);
    const tw_status expected = _i ? TW_BAD_INPUT : TW_OK;
    tw_status status = TW_OK;
    size_t errors = 0;

    for (size_t failing = 1;; failing++) {
        allocator_install(SIZE_MAX);
        allocator_refuse(failing, false);
        last_seen.size = 0;
        status = open_and_run(path, &errors);
        ck_assert_msg(!allocator_bytes(), "failing allocation %zu leaks", failing);
        ck_assert_msg(status == expected || status == TW_NO_MEMORY,
                      "failing allocation %zu gives status %d", failing, status);
        ck_assert(status == TW_OK ? last_seen.size == 2 : errors > 0);
        if (!allocator_has_refused())
            break;
    }
    ck_assert_int_eq(status, expected);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("embedding");
    TCase *tests = tcase_create("embedding");

    tcase_add_test(tests, a_linked_plugin_gets_its_settings_from_the_file);
    tcase_add_test(tests, real_time_reaches_a_world_in_whole_frames);
    tcase_add_test(tests, another_thread_can_stop_a_sleeping_runner);
    tcase_add_test(tests, a_callback_can_fail_the_run);
    tcase_add_loop_test(tests, each_failed_allocation_gives_an_error_and_no_leak, 0, 2);
    suite_add_tcase(suite, tests);
    return suite;
}
