/* What becomes of the owned values of commands that parallel jobs fail to queue. */
#include "support/support.h"

#include <pthread.h>
#include <sched.h>
#include <tickwell/embed.h>

enum { ROWS = 32 };

typedef struct Owned {
    uint32_t row;
} Owned;

TW_TYPE(Owned, row);
TW_TAG(Row);

static pthread_t world_thread;
static _Atomic int working;
static int releases[ROWS + 1];
static int misplaced_releases;

static void release(tw_context *tw TW_UNUSED, void *value)
{
    releases[((const Owned *)value)->row]++;
    misplaced_releases += working || !pthread_equal(pthread_self(), world_thread);
}

/* A `render` system may add nothing, so each command is dropped, as it is without memory. */
static void add_in_vain(tw_context *tw, const tw_batch *batch)
{
    working++;
    sched_yield();
    working--;
    tw_add(tw, batch->entities[0], Owned, &(Owned){batch->entities[0].index});
}

static void ignore_line(void *data TW_UNUSED, tw_log_level level TW_UNUSED,
                        const char *source TW_UNUSED, const char *message TW_UNUSED)
{
}

START_TEST(each_is_released_once_on_the_worlds_thread_while_no_job_works)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .threads = _i, .log = ignore_line));
    tw_context *tw = tw_world_context(world);

    world_thread = pthread_self();
    tw_component(tw, Row);
    tw_register_component(
        tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Owned), .release = release));
    tw_register_system(tw,
                       TW_DESC(tw_system_desc, .name = "add", .phase = TW_RENDER, .query = "Row",
                               .run = add_in_vain, .flags = TW_PARALLEL, .job_rows = 1));
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    tw_spawn_many(tw, ROWS, NULL, tw_default(Row));
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    tw_world_free(world);
    for (int row = 1; row <= ROWS; row++)
        ck_assert_int_eq(releases[row], 1);
    ck_assert_int_eq(misplaced_releases, 0);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("jobs");
    TCase *tests = tcase_create("dropped values");

    tcase_add_loop_test(tests, each_is_released_once_on_the_worlds_thread_while_no_job_works, 1, 5);
    suite_add_tcase(suite, tests);
    return suite;
}
