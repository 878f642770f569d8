/* Shuffles, and the draws that are not uniform. */
#include "support/allocator.h"
#include "support/support.h"

#include <math.h>
#include <tickwell/embed.h>

enum { DRAWS = 100000, ROWS = 4 };

TW_TAG(Agent);
TW_TAG(Odd);

/* Within five standard deviations of the number of draws that have that chance. */
static void expect_share(size_t seen, size_t draws, double chance)
{
    const double expected = chance * (double)draws;

    ck_assert_double_le(fabs((double)seen - expected),
                        5 * sqrt(expected * (1 - chance)) + (chance > 0));
}

START_TEST(normal_and_exponential_draws_follow_their_curves)
{
    const double limit = (const double[]){0.1, 0.5, 1, 2, 3}[_i];
    tw_random random = {(uint64_t)_i};
    size_t low = 0, high = 0, long_waits = 0;

    for (size_t i = 0; i < DRAWS; i++) {
        const double normal = tw_random_normal(&random, 7, 3);

        low += normal < 7 - 3 * limit;
        high += normal > 7 + 3 * limit;
        long_waits += tw_random_exponential(&random, 4) > 4 * limit;
    }
    expect_share(low, DRAWS, erfc(limit / sqrt(2)) / 2);
    expect_share(high, DRAWS, erfc(limit / sqrt(2)) / 2);
    expect_share(long_waits, DRAWS, exp(-limit));
}
END_TEST

START_TEST(each_poisson_count_comes_as_often_as_it_should)
{
    enum { COUNTS = 400 };
    const double mean = (const double[]){0.05, 1, 9.99, 10, 17.5, 250}[_i];
    tw_random random = {(uint64_t)_i};
    size_t seen[COUNTS] = {0};

    for (size_t i = 0; i < DRAWS; i++)
        seen[tw_random_poisson(&random, mean) % COUNTS]++;
    for (int count = 0; count < COUNTS; count++)
        expect_share(seen[count], DRAWS, exp(count * log(mean) - mean - lgamma(count + 1)));
}
END_TEST

START_TEST(huge_and_senseless_poisson_means_end)
{
    const double mean = (const double[]){1e7, 9e11, 1e15}[_i];
    tw_random random = {1};
    size_t high = 0;

    for (size_t i = 0; i < DRAWS; i++)
        high += (double)tw_random_poisson(&random, mean) > mean + sqrt(mean);
    expect_share(high, DRAWS, erfc(1 / sqrt(2)) / 2);
    ck_assert_uint_eq(tw_random_poisson(&random, -1), 0);
    ck_assert_uint_eq(tw_random_poisson(&random, NAN), 0);
    ck_assert_uint_eq(tw_random_poisson(&random, INFINITY), UINT64_MAX);
}
END_TEST

START_TEST(weights_count_in_proportion_at_any_scale)
{
    const double unit = (const double[]){1, 5e307, 5e-324}[_i];
    const double weights[] = {0, unit, -2, NAN, 3 * unit, INFINITY, 2 * unit, 0};
    const double chances[] = {0, 1.0 / 6, 0, 0, 0.5, 0, 1.0 / 3, 0, 0};
    tw_random random = {2};
    size_t seen[9] = {0};

    for (size_t i = 0; i < DRAWS; i++)
        seen[tw_random_weighted(&random, weights, 8)]++;
    for (size_t i = 0; i < 9; i++)
        expect_share(seen[i], DRAWS, chances[i]);
    ck_assert_uint_eq(tw_random_weighted(&random, weights + 2, 2), 2);
    ck_assert_uint_eq(tw_random_weighted(&random, NULL, 0), 0);
}
END_TEST

static tw_query *agents, *odd;
static tw_entity rows[ROWS];

static tw_world *agents_with(tw_batch_fn *run, uint32_t flags, uint32_t threads)
{
    tw_world *world = tw_world_new(TW_DESC(tw_world_desc, .threads = threads));
    tw_context *tw = tw_world_context(world);

    tw_component(tw, Agent);
    tw_component(tw, Odd);
    agents = tw_query_new(tw, "Agent");
    odd = tw_query_new(tw, "Odd");
    if (run)
        tw_register_system(tw, TW_DESC(tw_system_desc, .name = "act", .run = run, .flags = flags,
                                       .query = flags ? "Agent" : NULL, .job_rows = 1));
    ck_assert_int_eq(tw_world_start(world), TW_OK);
    tw_spawn_many(tw, ROWS, rows, tw_default(Agent));
    tw_add_tag(tw, rows[1], Odd);
    tw_add_tag(tw, rows[3], Odd);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    return world;
}

/* Two bits a place. */
static size_t order_of(const tw_entity *entities, size_t count)
{
    size_t order = 0;

    for (size_t i = 0; i < count; i++)
        order = order * ROWS + (entities[i].index - rows[0].index);
    return order;
}

static size_t shuffle_agents(tw_context *tw)
{
    size_t count;
    const tw_entity *entities = tw_shuffled(tw, agents, &count);

    return order_of(entities, count);
}

START_TEST(every_order_is_as_likely_as_any_other)
{
    enum { SHUFFLES = 24000 };
    tw_world *world = agents_with(NULL, 0, 1);
    size_t seen[256] = {0};

    for (size_t i = 0; i < SHUFFLES; i++)
        seen[shuffle_agents(tw_world_context(world))]++;
    for (unsigned order = 0; order < 256; order++) {
        const unsigned present = 1U << (order & 3) | 1U << (order >> 2 & 3) |
                                 1U << (order >> 4 & 3) | 1U << (order >> 6);

        expect_share(seen[order], SHUFFLES, present == 15 ? 1.0 / 24 : 0);
    }
    tw_world_free(world);
}
END_TEST

START_TEST(draws_and_shuffles_keep_their_bits)
{
    tw_world *world = agents_with(NULL, 0, 1);
    tw_random random = {3};
    uint64_t digest = 0;

    for (int i = 0; i < 2000; i++) {
        double drawn[5];
        uint64_t bits[5];

        drawn[0] = tw_random_normal(&random, 1, 2);
        drawn[1] = tw_random_exponential(&random, 3);
        drawn[2] = (double)tw_random_poisson(&random, i / 50.0);
        drawn[3] = (double)tw_random_weighted(&random, drawn, 3);
        drawn[4] = (double)shuffle_agents(tw_world_context(world));
        memcpy(bits, drawn, sizeof bits);
        for (size_t k = 0; k < 5; k++)
            digest = tw_random_bits(&(tw_random){digest ^ bits[k]});
    }
    ck_assert_uint_eq(digest, UINT64_C(8755249654130634944));
    tw_world_free(world);
}
END_TEST

static void shuffle_on_removal(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    shuffle_agents(tw);
}

static void shuffle_and_meddle(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    size_t count, odd_count;
    const tw_entity *all = tw_shuffled(tw, agents, &count);
    const size_t order = order_of(all, count);
    const tw_subscription watch = tw_observe(tw, TW_REMOVED, "Odd", shuffle_on_removal);
    const tw_entity *some = tw_shuffled(tw, odd, &odd_count);

    ck_assert_uint_eq(tw_destroy_many(tw, some, odd_count), 2);
    ck_assert_int_eq(tw_submit(tw), TW_OK);
    tw_dispose(tw, watch);
    ck_assert_ptr_null(tw_shuffled(tw, odd, &odd_count));
    ck_assert_uint_eq(odd_count, 0);
    ck_assert_uint_eq(order_of(all, count), order);
}

START_TEST(a_shuffle_outlasts_other_shuffles_and_a_submission)
{
    tw_world *world = agents_with(shuffle_and_meddle, 0, 1);

    ck_assert_int_eq(tw_world_step(world), TW_OK);
    ck_assert_uint_eq(tw_entity_count(tw_world_context(world)), 2);
    tw_world_free(world);
}
END_TEST

static size_t orders[ROWS];

static void note_orders(tw_context *tw, const tw_batch *batch)
{
    size_t *order = &orders[batch->entities[0].index - rows[0].index];

    *order = *order * 257 + shuffle_agents(tw);
}

START_TEST(jobs_shuffle_alike_on_any_number_of_threads)
{
    size_t results[2][ROWS];

    for (uint32_t run = 0; run < 2; run++) {
        tw_world *world = agents_with(note_orders, TW_PARALLEL, 1 + 2 * run);

        memset(orders, 0, sizeof orders);
        for (int i = 0; i < 20; i++)
            ck_assert_int_eq(tw_world_step(world), TW_OK);
        memcpy(results[run], orders, sizeof orders);
        tw_world_free(world);
    }
    ck_assert_uint_ne(results[0][0], 0);
    ck_assert_mem_eq(results[0], results[1], sizeof orders);
}
END_TEST

START_TEST(a_shuffle_without_memory_is_empty_and_fails_the_run)
{
    size_t refused = 0;

    allocator_install(SIZE_MAX);
    for (bool failed = true; failed; refused += failed) {
        tw_world *world = agents_with(NULL, 0, 1);
        size_t count;

        allocator_refuse(refused + 1, true);

        const tw_entity *entities = tw_shuffled(tw_world_context(world), agents, &count);
        failed = !entities;
        ck_assert(!failed || allocator_has_refused());
        allocator_refuse(0, false);
        ck_assert_uint_eq(count, failed ? 0 : ROWS);
        ck_assert_int_eq(tw_world_step(world), failed ? TW_NO_MEMORY : TW_OK);
        tw_world_free(world);
        ck_assert_uint_eq(allocator_bytes(), 0);
    }
    ck_assert_uint_ge(refused, 2);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("chance");
    TCase *all = tcase_create("all");

    tcase_set_timeout(all, 60);
    tcase_add_loop_test(all, normal_and_exponential_draws_follow_their_curves, 0, 5);
    tcase_add_loop_test(all, each_poisson_count_comes_as_often_as_it_should, 0, 6);
    tcase_add_loop_test(all, huge_and_senseless_poisson_means_end, 0, 3);
    tcase_add_loop_test(all, weights_count_in_proportion_at_any_scale, 0, 3);
    tcase_add_test(all, every_order_is_as_likely_as_any_other);
    tcase_add_test(all, draws_and_shuffles_keep_their_bits);
    tcase_add_test(all, a_shuffle_outlasts_other_shuffles_and_a_submission);
    tcase_add_test(all, jobs_shuffle_alike_on_any_number_of_threads);
    tcase_add_test(all, a_shuffle_without_memory_is_empty_and_fails_the_run);
    suite_add_tcase(suite, all);
    return suite;
}
