/* What a reload must neither cut short nor make depend on history: iterations, partitions and the
 * order of rows. The plugins are linked in, and their settings pick what they register. */
#include "reload/harness.h"

#include <tickwell/snapshots.h>

typedef struct {
    int32_t number;
} Seat;

TW_TYPE(Seat, number);
TW_TAG(Aisle);
TW_TAG(Window);

static tw_status init(tw_context *tw)
{
    const char *partition = tw_config_text(tw, "partition", "");

    say(tw, "init");
    tw_component(tw, Seat);
    if (tw_config_boolean(tw, "tags", true)) {
        tw_component(tw, Aisle);
        tw_component(tw, Window);
    }
    if (*partition)
        tw_partition(tw, partition);
    return tw_config_boolean(tw, "fail", false) ? tw_fail(tw, "no good") : TW_OK;
}

static void open_one(void)
{
    open_world("reload = yes");
    ADD_PLUGIN(.name = "p", .init = init);
}

static tw_status reload_with(const char *plugin, const char *key, const char *value)
{
    tw_test_set(test, plugin, key, value);
    return tw_world_reload(world, NULL);
}

START_TEST(a_reload_is_refused_until_the_programs_iteration_has_ended)
{
    tw_test_start(test);
    tw_spawn_with(host, tw_value(Seat, &(Seat){7}));
    tw_test_step(test, 1);
    tw_test_forget(test);

    const tw_batch *batch = tw_first(host, tw_query_new(host, "Seat"));
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_BAD_INPUT);
    assert_logged("has an iteration open");
    assert_not_logged("init");
    ck_assert_int_eq(tw_read(batch, Seat)->number, 7);
    ck_assert_ptr_null(tw_next(batch));
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
}

/* `q` registers the tags too. */
static void start_with_shared_tags(const char *partition)
{
    ADD_PLUGIN(.name = "q", .init = init);
    tw_test_set(test, "p", "partition", partition);
    tw_test_start(test);
}

static bool tags_exclude_each_other(void)
{
    const tw_entity entity = tw_spawn_with(host, tw_default(Aisle));

    tw_test_step(test, 1);
    tw_add_tag(host, entity, Window);
    tw_test_step(test, 1);
    ck_assert(tw_has(host, entity, Window));

    const bool excluded = !tw_has(host, entity, Aisle);
    tw_destroy(host, entity);
    tw_test_step(test, 1);
    return excluded;
}

START_TEST(a_partition_of_shared_tags_follows_the_build_that_declares_it)
{
    start_with_shared_tags("Aisle, Window, Middle");
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    ck_assert(tags_exclude_each_other());
    ck_assert_int_eq(tw_world_reload(world, "q"), TW_OK);
    ck_assert(tags_exclude_each_other());
    ck_assert_int_eq(reload_with("p", "partition", "Window, Aisle"), TW_OK);
    ck_assert(tags_exclude_each_other());
    ck_assert_int_eq(reload_with("p", "partition", ""), TW_OK);
    ck_assert(!tags_exclude_each_other());
}

START_TEST(a_partition_lasts_while_any_plugin_declares_it)
{
    start_with_shared_tags("Aisle, Window");
    ck_assert_int_eq(reload_with("q", "partition", "Window, Aisle"), TW_OK);
    ck_assert_int_eq(reload_with("p", "partition", "Aisle, Window, Middle"), TW_BAD_INPUT);
    ck_assert_int_eq(reload_with("p", "partition", ""), TW_OK);
    ck_assert(tags_exclude_each_other());
}

START_TEST(a_refused_build_leaves_no_partition_behind)
{
    start_with_shared_tags("");
    const tw_entity both = tw_spawn_with(host, tw_default(Aisle), tw_default(Window));

    tw_test_step(test, 1);
    ck_assert_int_eq(reload_with("p", "partition", "Aisle, Window"), TW_BAD_INPUT);
    assert_logged("which exclude each other");
    ck_assert(tw_has(host, both, Aisle) && tw_has(host, both, Window));
    ck_assert(!tags_exclude_each_other());
}

static void spawn_seat(int32_t number)
{
    const Seat seat = {number};

    if (number == 0)
        tw_spawn_with(host, tw_value(Seat, &seat), tw_default(Aisle));
    else if (number == 1)
        tw_spawn_with(host, tw_value(Seat, &seat));
    else
        tw_spawn_with(host, tw_value(Seat, &seat), tw_default(Window));
}

static void assert_seats_are_in_order(void)
{
    const tw_batch *batch = tw_first(host, tw_query_new(host, "Seat"));

    ck_assert_uint_eq(batch->count, 3);
    for (int32_t i = 0; i < 3; i++)
        ck_assert_int_eq(tw_read(batch, Seat)[i].number, i);
    ck_assert_ptr_null(tw_next(batch));
}

START_TEST(merged_rows_have_one_order_whichever_table_came_first)
{
    tw_test_start(test);
    for (int32_t i = 0; i < 3; i++)
        spawn_seat((_i + (_i < 3 ? i : 3 - i)) % 3);
    tw_test_step(test, 1);

    tw_snapshot *earlier = tw_snapshot_new(host);
    ck_assert_int_eq(tw_take_snapshot(host, earlier, 0), TW_OK);
    ck_assert_int_eq(reload_with("p", "tags", "no"), TW_OK);
    assert_seats_are_in_order();
    ck_assert_int_eq(tw_restore_snapshot(host, earlier, TW_ALLOW_DROPPING), TW_OK);
    assert_seats_are_in_order();
}

TCase *all_or_nothing_case(void)
{
    TCase *tests = world_case("all_or_nothing", open_one);

    tcase_add_test(tests, a_reload_is_refused_until_the_programs_iteration_has_ended);
    tcase_add_test(tests, a_partition_of_shared_tags_follows_the_build_that_declares_it);
    tcase_add_test(tests, a_partition_lasts_while_any_plugin_declares_it);
    tcase_add_test(tests, a_refused_build_leaves_no_partition_behind);
    tcase_add_loop_test(tests, merged_rows_have_one_order_whichever_table_came_first, 0, 6);
    return tests;
}
