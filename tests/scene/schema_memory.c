/* The schema is built by jansson, whose allocations do not pass through the host's allocator. */
#include "support/support.h"

#include <jansson.h>
#include <stdlib.h>
#include <tickwell/run.h>
#include <tickwell/testing.h>

static size_t allocations, refused, live;

static void *allocate(size_t size)
{
    if (++allocations == refused)
        return NULL;
    live++;
    return malloc(size);
}

static void release(void *block)
{
    live -= block != NULL;
    free(block);
}

static bool add_to_hash(void *data, const char *bytes, size_t size)
{
    uint64_t *hash = data;

    for (size_t i = 0; i < size; i++)
        *hash = *hash * 31 + (unsigned char)bytes[i];
    return true;
}

START_TEST(each_refused_allocation_gives_an_error_or_the_whole_schema)
{
    tw_test *test = tw_test_new("atelier");
    tw_world *world = tw_test_world(test);
    uint64_t whole = 0;

    tw_test_start(test);
    json_set_alloc_funcs(allocate, release);
    ck_assert_int_eq(tw_world_describe(world, TW_DESCRIBE_SCHEMA, add_to_hash, &whole), TW_OK);

    const size_t total = allocations;
    ck_assert_uint_gt(total, 100);
    for (refused = 1; refused <= total; refused++) {
        uint64_t hash = 0;

        allocations = 0;

        const tw_status status = tw_world_describe(world, TW_DESCRIBE_SCHEMA, add_to_hash, &hash);
        if (live || (status == TW_OK ? hash != whole : status != TW_NO_MEMORY))
            ck_abort_msg("refusing %zu: status %d, %zu blocks left", refused, status, live);
    }
    json_set_alloc_funcs(malloc, free);
    tw_test_free(test);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("schema_memory");
    TCase *tests = tcase_create("schema_memory");

    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, each_refused_allocation_gives_an_error_or_the_whole_schema);
    suite_add_tcase(suite, tests);
    return suite;
}
