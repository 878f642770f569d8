/* A flag or a reserved field that a later release may give a meaning is refused, not ignored. */
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <tickwell/renderer.h>
#include <tickwell/run.h>

#define UNKNOWN ((uint32_t)1 << 30)

static char logged[256];

static void keep_line(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                      const char *source TW_UNUSED, const char *message)
{
    snprintf(logged, sizeof logged, "%s", message);
}

START_TEST(a_world_refuses_unknown_flags)
{
    ck_assert_ptr_null(
        tw_world_new(TW_DESC(tw_world_desc, .flags = TW_STRICT | UNKNOWN, .log = keep_line)));
    assert_contains(logged, "`flags`");
}
END_TEST

START_TEST(so_does_one_that_is_opened_from_a_file)
{
    tw_world *world = NULL;

    ck_assert_int_eq(
        tw_world_open(TW_DESC(tw_open_desc, .path = TEST_SOURCE_DIR "/config/world.ini",
                              .flags = TW_HEADLESS,
                              .world = TW_DESC(tw_world_desc, .flags = UNKNOWN)),
                      &world),
        TW_MISUSE);
    ck_assert_ptr_null(world);
}
END_TEST

START_TEST(a_renderer_must_leave_its_reserved_field_zero)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_line));

    ck_assert_int_eq(
        tw_provide_renderer(tw_world_context(world), TW_DESC(tw_renderer_desc, .reserved = 1)),
        TW_MISUSE);
    tw_world_free(world);
}
END_TEST

START_TEST(so_must_a_field)
{
    static const tw_field field = {"n", TW_INT32, 0, 4, 1};
    static const tw_type type = {sizeof type, 4, 4, 1, "Odd", &field, NULL, NULL, 0};
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_line));

    ck_assert_uint_eq(tw_register_type(tw_world_context(world), &type, 0), 0);
    assert_contains(tw_error(tw_world_context(world)), "`reserved`");
    tw_world_free(world);
}
END_TEST

static void *allocate(void *data TW_UNUSED, size_t alignment, size_t bytes)
{
    return aligned_alloc(alignment, bytes);
}

static void *resize(void *data TW_UNUSED, void *block, size_t bytes)
{
    return realloc(block, bytes);
}

static void release(void *data TW_UNUSED, void *block)
{
    free(block);
}

START_TEST(so_must_an_allocator)
{
    tw_allocator allocator = {sizeof allocator, 1, NULL, allocate, resize, release};

    ck_assert_int_eq(tw_set_allocator(&allocator), TW_MISUSE);
    allocator.reserved = 0;
    ck_assert_int_eq(tw_set_allocator(&allocator), TW_OK);
    ck_assert_int_eq(tw_set_allocator(NULL), TW_OK);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("unknown flags");
    TCase *all = tcase_create("all");

    tcase_add_test(all, a_world_refuses_unknown_flags);
    tcase_add_test(all, so_does_one_that_is_opened_from_a_file);
    tcase_add_test(all, a_renderer_must_leave_its_reserved_field_zero);
    tcase_add_test(all, so_must_a_field);
    tcase_add_test(all, so_must_an_allocator);
    suite_add_tcase(suite, all);
    return suite;
}
