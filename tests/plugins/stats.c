/* The plugin `stats`, and the exact sums under it. */
#include "helpers.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <tickwell/plugins/stats.h>
#include <tickwell/run.h>
#include <tickwell/snapshots.h>

typedef struct {
    double mass;
    int16_t legs[2];
    bool awake;
    char name[4];
} Body;
TW_TYPE(Body, mass, legs, awake, name);
TW_TYPE_AS(Climate, Body, mass);
TW_TYPE_AS(Cargo, Body, mass);
TW_TAG(Tame);

static tw_world *world;
static tw_context *tw;
static const tw_stats *stats;

static double sum_of(const double *values, size_t count)
{
    tw_sum sum = {0};

    tw_sum_add(&sum, values, count);
    return tw_sum_value(&sum);
}
#define SUM(...) sum_of((double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}) / sizeof(double))

START_TEST(a_sum_is_rounded_once)
{
    ck_assert(SUM(1e100, 1, -1e100) == 1);
    ck_assert(SUM(DBL_MAX, DBL_MAX, -DBL_MAX) == DBL_MAX);
    ck_assert(SUM(0x1p53, 1) == 0x1p53 && SUM(0x1p53, 3) == 0x1p53 + 4);
    ck_assert(SUM(-0x1p53, -1, -DBL_TRUE_MIN) == -0x1p53 - 2);
    ck_assert(SUM(DBL_MIN, -DBL_TRUE_MIN) == DBL_MIN - DBL_TRUE_MIN);
    ck_assert(!signbit(SUM(-0.0)) && !signbit(SUM(-1, 1)));
    ck_assert(SUM(DBL_MAX, DBL_MAX) == INFINITY && SUM(1, -INFINITY) == -INFINITY);
    ck_assert(isnan(SUM(INFINITY, -INFINITY)) && isnan(SUM(1, NAN)));
}
END_TEST

/* The processor rounds the sum of two numbers rightly, whatever else is added and taken away. */
START_TEST(sums_agree_with_the_processor_however_they_are_merged)
{
    tw_random random = {1};
    int wrong = 0;

    for (int i = 0; i < 20000; i++) {
        const int power = (int)tw_random_below(&random, 2020) - 1074;
        const double a = ldexp(tw_random_double(&random) - 0.5, power);
        const double b = ldexp(tw_random_double(&random) - 0.5, power + i % 70);
        const double noise = ldexp(tw_random_double(&random), i % 2000 - 1000);
        tw_sum one = {0};
        tw_sum other = {0};

        tw_sum_add(&one, (double[]){a, noise}, 2);
        tw_sum_add(&other, (double[]){-noise, b}, 2);
        tw_sum_merge(&one, &other);
        wrong += tw_sum_value(&one) != a + b;
    }
    ck_assert_int_eq(wrong, 0);
}
END_TEST

static void grow(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        tw_write(batch, Body)[i].mass++;
}

/* `settings` is keys and values in turn, then a null. */
static void make_world(const char *const *settings)
{
    world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE | TW_STRICT));
    tw = tw_world_context(world);
    ck_assert_int_eq(tw_world_add_plugin_folder(world, TEST_PLUGIN_DIR), TW_OK);
    ck_assert_int_eq(tw_world_load_plugin(world, "stats"), TW_OK);
    tw_world_set(world, "stats", "file", test_path("table.csv"));
    for (; *settings; settings += 2)
        tw_world_set(world, "stats", settings[0], settings[1]);
    tw_component(tw, Body);
    tw_component(tw, Tame);
    tw_component_with(tw, Climate, TW_SINGLETON);
    tw_component_with(tw, Cargo, TW_BUFFER);
    tw_system(tw, "grow", TW_FIXED, "mut Body", grow);
}
#define MAKE_WORLD(...) make_world((const char *const[]){__VA_ARGS__, NULL})

static tw_entity body(double mass)
{
    return tw_spawn_with(tw, tw_value(Body, &(Body){mass, {2, (int16_t)-mass}, mass > 2, ""}));
}

static void expect_file(const char *name, const char *expected)
{
    char *text = test_read_file(test_path(name), NULL);

    ck_assert_str_eq(text, expected);
    free(text);
}

static void expect_table(const char *expected)
{
    finish(world);
    expect_file("table.csv", expected);
}

START_TEST(each_summary_has_its_column_in_the_order_given)
{
    static const double masses[] = {2, 4, 4, 4, 5, 5, 7, 9};

    MAKE_WORLD("measure.n", "count Body", "measure.Sum", "sum Body.mass", "measure.mean",
               "MEAN  Body.mass , Tame", "measure.min", "min Body.legs[1]", "measure.max",
               "max Body.mass, !Tame", "measure.deviation", "deviation Body.mass", "measure.awake",
               "mean Body.awake", "measure.all", "count", "every", "2");
    start(world);
    for (size_t i = 0; i < 8; i++) {
        const tw_entity entity = body(masses[i]);

        if (masses[i] > 6)
            tw_add(tw, entity, Tame, NULL);
    }
    step(world, 3);
    expect_table("step,n,Sum,mean,min,max,deviation,awake,all\n"
                 "0,8,40,8,-9,5,2,0.875,8\n2,8,56,10,-9,7,2,0.875,8\n");
}
END_TEST

START_TEST(figures_of_nothing_are_empty_and_names_stay_text)
{
    MAKE_WORLD("measure.a,\"b\"", "sum Body.mass", "measure.@now()", "mean Body.mass", "measure.-1",
               "min Body.mass", "measure.-1+2", "deviation Body.mass");
    start(world);
    expect_table("step,\"a,\"\"b\"\"\",\"'@now()\",-1,\"'-1+2\"\n0,0,,,\n");
}
END_TEST

START_TEST(no_figure_depends_on_the_order_of_rows)
{
    static const double masses[] = {1e15 + 1, 1e15 + 3, 1e15 + 1, 1e15 + 3, 1e30, 0.5, -1e30, -0.0};

    MAKE_WORLD("measure.deviation", "deviation Body.mass, !Tame", "measure.sum",
               "sum Body.mass, Tame");
    start(world);
    for (size_t i = 0; i < 8; i++) {
        const size_t pick = (i * (2 * (size_t)_i + 1) + (size_t)_i) % 8;
        const tw_entity entity = tw_spawn_with(tw, tw_value(Body, &(Body){.mass = masses[pick]}));

        if (pick >= 4)
            tw_add(tw, entity, Tame, NULL);
    }
    expect_table("step,deviation,sum\n0,1,0.5\n");
}
END_TEST

START_TEST(a_row_is_written_once_no_rewind_can_reach_it)
{
    MAKE_WORLD("measure.mass", "sum Body.mass");
    start(world);

    const tw_entity entity = body(0);
    tw_keep_steps(tw, 3);
    step(world, 5);
    expect_file("table.csv", "step,mass\n0,0\n1,1\n2,2\n");
    ck_assert_int_eq(tw_correct_input(tw, 2, entity, Body, &(Body){.mass = 10}), TW_OK);
    ck_assert_int_eq(tw_rewind(tw, 2), TW_OK);
    step(world, 1);
    ck_assert_int_eq(tw_step_back(tw, 4), TW_OK);
    expect_table("step,mass\n0,0\n1,1\n2,2\n3,11\n4,12\n");
}
END_TEST

static void record_two(tw_context *context, const tw_events *events TW_UNUSED)
{
    stats->record(context, stats, "own", 1);
    stats->record(context, stats, "own", (double)tw_find_all(context, "Body", NULL, 0) + 1);
}

static tw_status guest_init(tw_context *context)
{
    stats = tw_use(context, TW_STATS_SERVICE, TW_STATS_VERSION, tw_stats);
    tw_on(context, tw_measuring, record_two);
    return stats->add_column(context, stats, "own", TW_STATS_MEAN);
}

static const tw_plugin_desc guest = {sizeof guest, TW_SDK_VERSION,     "guest",
                                     "1",          .init = guest_init, .needs = "stats"};

START_TEST(a_reload_keeps_the_table_and_sets_it_aside_if_the_columns_change)
{
    MAKE_WORLD("measure.mass", "sum Body.mass");
    tw_world_add_plugin(world, &guest);
    start(world);
    body(0);
    step(world, 1);
    ck_assert_int_eq(tw_world_reload(world, "stats"), TW_OK);
    step(world, 1);
    tw_world_set(world, "stats", "measure.typo", "coutn Body");
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_BAD_INPUT);
    step(world, 1);
    tw_world_set(world, "stats", "measure.lost", "sum Body.height");
    ck_assert_int_eq(tw_world_reload(world, NULL), TW_OK);
    step(world, 1);
    expect_table("step,mass,lost,own\n4,4,,1.5\n");
    expect_file("table.csv.until-4", "step,mass,own\n0,0,1.5\n1,1,1.5\n2,2,1.5\n3,3,1.5\n");
}
END_TEST

START_TEST(the_service_has_the_newest_rows_and_refuses_misuse)
{
    MAKE_WORLD("measure.mass", "sum Body.mass", "file", "");
    tw_world_add_plugin(world, &guest);
    start(world);
    body(0);
    step(world, 5000);

    const tw_stats_table table = stats->table(tw, stats);
    ck_assert(table.columns == 3 && table.rows >= 1000 && table.rows < 4000);
    ck_assert_str_eq(table.names[2], "own");
    ck_assert(table.figures[1] == (double)(5001 - table.rows));
    ck_assert(table.figures[3 * table.rows - 2] == 5000);
    if (_i == 0)
        stats->record(tw, stats, "own", 1);
    else
        stats->add_column(tw, stats, "MASS", TW_STATS_SUM);
    assert_contains(tw_error(tw), _i ? "already has a column" : "in a handler of tw_measuring");
    tw_world_free(world);
}
END_TEST

/* Three processes that happen to hold the same, of which this one counts only the untamed. */
static uint32_t own_rank;

static uint32_t rank_of(tw_context *context TW_UNUSED, const tw_stats_peers *peers TW_UNUSED)
{
    return own_rank;
}

static bool owns(tw_context *context TW_UNUSED, const tw_stats_peers *peers TW_UNUSED,
                 const tw_batch *batch)
{
    return !tw_batch_has(batch, Tame);
}

static tw_status combine(tw_context *context TW_UNUSED, const tw_stats_peers *peers TW_UNUSED,
                         void *value, size_t size, tw_stats_merge_fn *merge, void *data)
{
    void *other = malloc(size);

    ck_assert_ptr_nonnull(other);
    memcpy(other, value, size);
    merge(value, other, data);
    merge(value, other, data);
    free(other);
    return TW_OK;
}

START_TEST(peers_make_one_table_which_the_first_writes)
{
    static const tw_stats_peers peers = {rank_of, owns, combine};

    own_rank = (uint32_t)_i;
    test_write_file("table.csv", "untouched");
    MAKE_WORLD("measure.n", "count Body", "measure.sum", "sum Body.mass", "measure.min",
               "min Body.mass", "measure.deviation", "deviation Body.mass");
    tw_offer(tw, TW_STATS_PEERS_SERVICE, TW_STATS_PEERS_VERSION, &peers);
    start(world);
    body(1);
    body(5);
    tw_add(tw, body(-100), Tame, NULL);
    step(world, 1);
    expect_table(own_rank ? "untouched" : "step,n,sum,min,deviation\n0,6,18,1,2\n1,6,24,2,2\n");
}
END_TEST

static const char *const refusals[][3] = {
    {"measure.x", "meen Body.mass", "did you mean \"mean\"?"},
    {"measure.x", "sd Body.mass", "did you mean \"deviation\"?"},
    {"measure.x", "", "starts with count, sum"},
    {"measure.x", "mean(Body.mass)", "no brackets"},
    {"measure.x", "mean Body", "expected \"mean Component.field\""},
    {"measure.x", "mean Body.mass Tame", "a comma before"},
    {"measure.x", "mean Body.mas", "did you mean \"mass\"?"},
    {"measure.x", "mean Body.temperature", "it has mass, legs, awake, name"},
    {"measure.x", "mean Bdoy.mass", "did you mean \"Body\"?"},
    {"measure.x", "mean Body.mass, Tmae", "did you mean \"Tame\"?"},
    {"measure.x", "mean !Body.mass", "names no component"},
    {"measure.x", "mean Body.name", "not a number"},
    {"measure.x", "mean Body.legs", "from [0] to [1]"},
    {"measure.x", "mean Body.legs[2]", "from [0] to [1]"},
    {"measure.x", "mean Cargo.mass", "is a buffer"},
    {"measure.x", "count Body Tame", "is a comma missing?"},
    {"measure.x", "count tw_local", "cannot be measured"},
    {"measure.x", "sum Body.mass, tw_local , Tame", "cannot be measured"},
    {"measure.x", "count Body, changed tw_local", "cannot be measured"},
    {"measure.Step", "count", "other than \"step\""},
    {"mesure.x", "count", "did you mean \"measure.x\"?"},
    {"every", "0", "at least 1"},
    {"file", "/nonexistent/table.csv", "No such file"},
};

START_TEST(a_check_refuses_a_bad_setting_and_writes_nothing)
{
    test_write_file("table.csv", "untouched");
    MAKE_WORLD(refusals[_i][0], refusals[_i][1]);
    ck_assert_int_eq(tw_world_check(world), TW_BAD_INPUT);
    assert_contains(tw_error(tw), refusals[_i][0]);
    assert_contains(tw_error(tw), refusals[_i][2]);
    tw_world_free(world);
    expect_file("table.csv", "untouched");
}
END_TEST

START_TEST(a_measure_may_name_a_tag_that_only_a_scene_has)
{
    MAKE_WORLD("measure.n", "count Leader");
    tw_add_start_scene(
        tw, test_write_file("scene.json", "{\"entities\": {\"a\": {\"tags\": [\"Leader\"]}}}"));
    start(world);
    expect_table("step,n\n0,1\n");
}
END_TEST

START_TEST(a_full_disk_fails_the_run)
{
    MAKE_WORLD("file", "/dev/full");
    start(world);
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    assert_contains(tw_error(tw), "cannot write /dev/full: No space");
    tw_world_free(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("stats");
    TCase *tests = tcase_create("stats");

    tcase_add_test(tests, a_sum_is_rounded_once);
    tcase_add_test(tests, sums_agree_with_the_processor_however_they_are_merged);
    tcase_add_test(tests, each_summary_has_its_column_in_the_order_given);
    tcase_add_test(tests, figures_of_nothing_are_empty_and_names_stay_text);
    tcase_add_loop_test(tests, no_figure_depends_on_the_order_of_rows, 0, 4);
    tcase_add_test(tests, a_row_is_written_once_no_rewind_can_reach_it);
    tcase_add_test(tests, a_reload_keeps_the_table_and_sets_it_aside_if_the_columns_change);
    tcase_add_loop_test(tests, the_service_has_the_newest_rows_and_refuses_misuse, 0, 2);
    tcase_add_loop_test(tests, peers_make_one_table_which_the_first_writes, 0, 2);
    tcase_add_loop_test(tests, a_check_refuses_a_bad_setting_and_writes_nothing, 0,
                        sizeof refusals / sizeof *refusals);
    tcase_add_test(tests, a_measure_may_name_a_tag_that_only_a_scene_has);
    tcase_add_test(tests, a_full_disk_fails_the_run);
    suite_add_tcase(suite, tests);
    return suite;
}
