/* Parallel systems, and all else that more than one thread touches. */
#include "fixture.h"

#include <pthread.h>
#include <sched.h>
#include <tickwell/bus.h>

typedef struct {
    float total;
    int32_t first, rows;
} Sum;

static const Sum no_sum = {.first = -1};

TW_TYPE_DEFAULTS(Sum, no_sum, total, first, rows);
TW_EVENT(Report, "report", Value);

static uint64_t digest;

static void fold(uint64_t number)
{
    digest = (digest ^ number) * 0x100000001B3;
}

static void spawn_values(int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        spawn_value(i);
    assert_ok(tw_submit(host));
}

static void add_parallel_system(const char *query, tw_batch_fn *run, tw_merge_fn *merge,
                                uint32_t job_rows)
{
    assert_ok(tw_register_system(host, TW_DESC(tw_system_desc, .name = "jobs", .query = query,
                                               .run = run, .flags = TW_PARALLEL, .merge = merge,
                                               .scratch = TW_TYPE_OF(Sum), .job_rows = job_rows)));
}

static void churn(tw_context *tw, const tw_batch *batch)
{
    Value *value = tw_write(batch, Value);
    Sum *sum = tw_scratch(tw, Sum);
    tw_random random = tw_random_stream(tw);

    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t choice = tw_random_below(&random, 24);

        for (int round = 0; round < 40; round++)
            sum->total += tw_random_float(&random);
        value[i].n += (int32_t)choice;
        if (choice == 0)
            tw_destroy(tw, batch->entities[i]);
        else if (choice == 1)
            tw_spawn_with(tw, tw_value(Value, &value[i]));
        else if (choice == 2)
            tw_add_tag(tw, batch->entities[i], Marked);
        else if (choice == 3)
            tw_post_to(tw, batch->entities[i], Report, &value[i]);
    }
}

static void fold_sum(tw_context *tw TW_UNUSED, const void *scratch, void *data TW_UNUSED)
{
    fold((uint64_t)(((const Sum *)scratch)->total * 4096));
}

static void fold_report(tw_context *tw TW_UNUSED, const tw_events *events)
{
    fold(events->targets[0].index);
    fold((uint64_t)tw_payload(events, Report)->n);
}

static void fold_rows(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        fold((uint64_t)batch->entities[i].generation << 32 | batch->entities[i].index);
        fold((uint64_t)tw_read(batch, Value)[i].n);
    }
}

static uint64_t digest_of_churn(uint32_t threads, uint64_t seed)
{
    make_world(TW_DESC(tw_world_desc, .threads = threads, .seed = seed));
    add_parallel_system("mut Value", churn, fold_sum, 50);
    tw_system(host, "fold", TW_FIXED, "Value", fold_rows);
    tw_on(host, Report, fold_report);
    start();
    spawn_values(2000);
    digest = 1;
    for (int i = 0; i < 12; i++)
        step();
    return digest;
}

START_TEST(the_result_is_the_same_for_1_2_3_and_8_threads)
{
    const uint64_t expected = digest_of_churn(1, 1);

    ck_assert_uint_eq(digest_of_churn(2, 1), expected);
    ck_assert_uint_eq(digest_of_churn(3, 1), expected);
    ck_assert_uint_eq(digest_of_churn(8, 1), expected);
    ck_assert_uint_ne(digest_of_churn(2, 2), expected);
}
END_TEST

static void count_rows(tw_context *tw, const tw_batch *batch)
{
    Sum *sum = tw_scratch(tw, Sum);

    if (sum->first < 0)
        sum->first = tw_read(batch, Value)[0].n;
    sum->rows += (int32_t)batch->count;
}

static void note_sum(tw_context *tw TW_UNUSED, const void *scratch, void *data TW_UNUSED)
{
    const Sum *sum = scratch;

    note("%d+%d", sum->first, sum->rows);
}

START_TEST(jobs_are_cut_by_rows_across_tables_and_merged_in_order)
{
    make_world(TW_DESC(tw_world_desc, .threads = 1 + 2 * (uint32_t)_i));
    add_parallel_system("Value", count_rows, note_sum, 3);
    start();
    step();
    assert_trace("");
    tw_spawn_with(host, tw_value(Value, &(Value){100}), tw_default(Marked));
    spawn_values(10);
    step();
    step();
    assert_trace("100+4 3+4 7+3 100+4 3+4 7+3 ");
}
END_TEST

static pthread_barrier_t meeting;

static void meet(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    pthread_barrier_wait(&meeting);
}

/* It would wait for ever if the three jobs did not run at once. */
START_TEST(jobs_run_on_several_threads_at_once)
{
    pthread_barrier_init(&meeting, NULL, 3);
    make_world(TW_DESC(tw_world_desc, .threads = 3));
    add_parallel_system("Value", meet, note_sum, 1);
    start();
    spawn_values(3);
    step();
    assert_trace("-1+0 -1+0 -1+0 ");
    pthread_barrier_destroy(&meeting);
}
END_TEST

static void spawn_and_draw(tw_context *tw, const tw_batch *batch)
{
    tw_random random = tw_random_stream(tw);
    Sum *sum = tw_scratch(tw, Sum);

    sum->first = tw_is_null(tw_spawn_with(tw, tw_value(Value, tw_read(batch, Value))));
    sum->total = tw_random_float(&random);
    tw_post(tw, Report, tw_read(batch, Value));
}

static void note_spawn(tw_context *tw TW_UNUSED, const void *scratch, void *data TW_UNUSED)
{
    static float last_draw;
    const Sum *sum = scratch;

    note("%s:%s", sum->first ? "null" : "handle", sum->total != last_draw ? "own" : "same");
    last_draw = sum->total;
}

static void note_report(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note("%s:%d", tw_event_origin(events, 0)->author, tw_payload(events, Report)->n);
}

START_TEST(each_job_has_its_own_spawns_posts_and_stream)
{
    make_world(TW_DESC(tw_world_desc, .threads = 2));
    add_parallel_system("Value", spawn_and_draw, note_spawn, 1);
    tw_on(host, Report, note_report);
    start();
    spawn_values(2);
    step();
    assert_trace("null:own null:own host.jobs:0 host.jobs:1 ");
    ck_assert_uint_eq(tw_entity_count(host), 4);
}
END_TEST

static void write_values(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write(batch, Value)->n++;
}

START_TEST(what_jobs_write_counts_as_changed)
{
    add_parallel_system("mut Value", write_values, NULL, 1);
    add_noting_system(host, "saw", TW_FIXED, TW_DESC(tw_system_desc, .query = "changed Value"));
    start();
    spawn_values(2);
    step();
    step();
    assert_trace("saw saw ");
}
END_TEST

static int misdeed;
static tw_entity outsider;

static void misbehave(tw_context *tw, const tw_batch *batch)
{
    if (tw_read(batch, Value)->n != 1)
        return;
    if (misdeed == 0)
        tw_emit(tw, Report, NULL);
    else if (misdeed == 1)
        tw_set(tw, outsider, Value, &(Value){1});
    else if (misdeed == 2)
        (void)tw_get(tw, outsider, Value);
    else if (misdeed == 3)
        tw_state(tw, Sum)->rows++;
    else if (misdeed == 4)
        tw_input(tw, outsider, Value, NULL);
    else if (misdeed == 5)
        tw_pause(tw, true);
    else if (misdeed == 6)
        tw_on(tw, Report, note_report);
    else
        tw_scratch(tw, Value)->n++;
}

static tw_status init_misbehaving(tw_context *tw)
{
    tw_event(tw, Report);
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "jobs", .query = "mut Value",
                                          .run = misbehave, .flags = TW_PARALLEL, .job_rows = 1,
                                          .scratch = TW_TYPE_OF(Sum)));
}

START_TEST(a_job_may_not_reach_outside_its_batch)
{
    static const char *const calls[] = {"tw_emit",  "tw_set",   "tw_get", "tw_state",
                                        "tw_input", "tw_pause", "tw_on",  "tw_scratch"};

    misdeed = _i;
    make_world(TW_DESC(tw_world_desc, .threads = 2));
    assert_ok(tw_world_add_plugin(
        world, TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION, .name = "bad", .version = "1",
                       .state = TW_TYPE_OF(Sum), .init = init_misbehaving)));
    start();
    outsider = spawn_value(9);
    spawn_values(4);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(logged, "system \"bad.jobs\"");
    assert_contains(logged, calls[_i]);
}
END_TEST

static void fail_from_the_third(tw_context *tw, const tw_batch *batch)
{
    if (tw_read(batch, Value)->n >= 2)
        tw_fail(tw, "row %d", tw_read(batch, Value)->n);
}

START_TEST(the_first_failure_in_job_order_is_the_one_reported)
{
    make_world(TW_DESC(tw_world_desc, .threads = 8));
    add_parallel_system("Value", fail_from_the_third, note_sum, 1);
    start();
    spawn_values(40);
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    ck_assert_str_eq(logged, "plugin \"host\", system \"host.jobs\": row 2\n");
    assert_trace("");
}
END_TEST

enum { SENT = 300 };
static int32_t received;

static void count_in_order(tw_context *tw, const tw_events *events)
{
    if (tw_payload(events, Report)->n != received++)
        tw_fail(tw, "out of order");
}

static void *queue_inputs(void *data TW_UNUSED)
{
    for (int32_t i = 0; i < SENT; i++)
        tw_input_event(host, Report, &(Value){i});
    return NULL;
}

static void *post_from_another_world(void *data)
{
    tw_world *other = tw_world_new(NULL);

    tw_world_share_bus(other, data);
    tw_event(tw_world_context(other), Report);
    tw_world_start(other);
    for (int32_t i = 0; i < SENT; i++) {
        tw_post(tw_world_context(other), Report, &(Value){i});
        tw_world_step(other);
    }
    tw_world_free(other);
    return NULL;
}

static void receive_all_from(void *(*sender)(void *), void *data)
{
    pthread_t thread;

    tw_on(host, Report, count_in_order);
    start();
    received = 0;
    ck_assert_int_eq(pthread_create(&thread, NULL, sender, data), 0);
    while (received < SENT && tw_world_step(world) == TW_OK)
        sched_yield();
    pthread_join(thread, NULL);
    step();
    ck_assert_int_eq(received, SENT);
}

START_TEST(another_thread_may_queue_inputs_while_the_world_ticks)
{
    receive_all_from(queue_inputs, NULL);
}
END_TEST

START_TEST(worlds_on_one_bus_may_tick_on_different_threads)
{
    tw_bus *bus = tw_bus_new();

    assert_ok(tw_world_share_bus(world, bus));
    receive_all_from(post_from_another_world, bus);
    tw_bus_free(bus);
}
END_TEST

static inline __attribute__((always_inline)) void blend(const tw_batch *batch)
{
    Value *value = tw_write(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        value[i].n = (int32_t)(((float)value[i].n * 0.37F + 1.1F) * 2.3F + 1000.7F);
}

static void blend_plainly(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    blend(batch);
}

TW_VECTORIZED static void blend_with_vectors(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    blend(batch);
}

START_TEST(a_vectorized_system_gives_the_same_bits)
{
    uint64_t digests[2];

    for (size_t i = 0; i < 2; i++) {
        make_world(TW_DESC(tw_world_desc, .seed = 1));
        tw_system(host, "blend", TW_FIXED, "mut Value", i ? blend_with_vectors : blend_plainly);
        tw_system(host, "fold", TW_FIXED, "Value", fold_rows);
        start();
        spawn_values(1001);
        digest = 1;
        step();
        digests[i] = digest;
    }
    ck_assert_uint_eq(digests[0], digests[1]);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("threads");
    TCase *tests = add_case(suite, "threads");

    tcase_add_test(tests, the_result_is_the_same_for_1_2_3_and_8_threads);
    tcase_add_loop_test(tests, jobs_are_cut_by_rows_across_tables_and_merged_in_order, 0, 2);
    tcase_add_test(tests, jobs_run_on_several_threads_at_once);
    tcase_add_test(tests, each_job_has_its_own_spawns_posts_and_stream);
    tcase_add_test(tests, what_jobs_write_counts_as_changed);
    tcase_add_loop_test(tests, a_job_may_not_reach_outside_its_batch, 0, 8);
    tcase_add_test(tests, the_first_failure_in_job_order_is_the_one_reported);
    tcase_add_test(tests, another_thread_may_queue_inputs_while_the_world_ticks);
    tcase_add_test(tests, worlds_on_one_bus_may_tick_on_different_threads);
    tcase_add_test(tests, a_vectorized_system_gives_the_same_bits);
    return suite;
}
