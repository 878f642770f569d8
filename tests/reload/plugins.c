/* The suite for plugins: their start, shutdown, settings, services and reload. */
#include "reload/harness.h"

#include <malloc.h>

tw_test *test;
tw_world *world;
tw_context *host;

static _Atomic size_t live_bytes;
static size_t countdown;
static bool fails_for_good;
static bool has_failed;

static bool may_allocate(void)
{
    const bool fails = (countdown && --countdown == 0) || (has_failed && fails_for_good);

    has_failed |= fails;
    return !fails;
}

static void *allocate(void *data TW_UNUSED, size_t alignment, size_t bytes)
{
    void *block = NULL;

    if (!may_allocate() || posix_memalign(&block, alignment, bytes) != 0)
        return NULL;
    live_bytes += malloc_usable_size(block);
    return block;
}

static void *resize(void *data TW_UNUSED, void *block, size_t bytes)
{
    const size_t before = malloc_usable_size(block);
    void *resized = may_allocate() ? realloc(block, bytes) : NULL;

    if (resized)
        live_bytes += malloc_usable_size(resized) - before;
    return resized;
}

static void release(void *data TW_UNUSED, void *block)
{
    live_bytes -= malloc_usable_size(block);
    free(block);
}

void allocator_install(void)
{
    ck_assert_int_eq(tw_set_allocator(TW_DESC(tw_allocator, .allocate = allocate, .resize = resize,
                                              .release = release)),
                     TW_OK);
}

void allocator_fail_at(size_t number, bool for_good)
{
    countdown = number;
    fails_for_good = for_good;
    has_failed = false;
}

bool allocator_has_failed(void)
{
    return has_failed;
}

size_t allocator_bytes(void)
{
    return live_bytes;
}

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
    tcase_set_timeout(tests, 120);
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
    return suite;
}
