/* Query terms, queries as objects, and change detection. */
#include "lifecycle/fixture.h"

static void start_with_a_crowd(void)
{
    start();
    spawn_value(1);
    tw_spawn_with(host, tw_value(Value, &(Value){2}), tw_default(Enemy));
    tw_spawn_with(host, tw_value(Value, &(Value){3}), tw_default(Ghost), tw_default(Mass));
    tw_spawn_with(host, tw_default(Enemy), tw_default(Ghost));
    tw_spawn(host);
    submit();
}

static void trace_batches(tw_context *tw, const char *terms)
{
    tw_query *query = tw_query_new(tw, terms);

    for (const tw_batch *batch = tw_first(tw, query); batch; batch = tw_next(batch)) {
        for (size_t row = 0; row < batch->count; row++)
            trace("%d", tw_read(batch, Value)[row].n);
        trace("|");
    }
    tw_query_free(tw, query);
}

START_TEST(each_kind_of_term_selects_its_entities)
{
    start_with_a_crowd();
    ck_assert_uint_eq(count_of(""), 5);
    ck_assert_uint_eq(count_of("Value"), 3);
    ck_assert_uint_eq(count_of("mut Value"), 3);
    ck_assert_uint_eq(count_of("  Value ,Enemy "), 1);
    ck_assert_uint_eq(count_of("Value, !Enemy"), 2);
    ck_assert_uint_eq(count_of("!Value"), 2);
    ck_assert_uint_eq(count_of("Value, ?Mass"), 3);
    ck_assert_uint_eq(count_of("Enemy | Ghost"), 3);
    ck_assert_uint_eq(count_of("Enemy | Mass, Value | Hidden"), 2);
}
END_TEST

START_TEST(an_absent_optional_or_alternative_reads_as_null)
{
    size_t with_mass = 0;
    size_t with_value = 0;

    start_with_a_crowd();
    for (const tw_batch *batch = tw_first(host, tw_query_new(host, "?mut Mass, Value | Enemy"));
         batch; batch = tw_next(batch)) {
        with_mass += tw_write(batch, Mass) ? batch->count : 0;
        with_value += tw_read(batch, Value) ? batch->count : 0;
        ck_assert_int_eq(tw_batch_has(batch, Ghost), tw_has(host, batch->entities[0], Ghost));
        ck_assert_int_eq(batch->cause, TW_CAUSE_NONE);
    }
    ck_assert_uint_eq(with_mass, 1);
    ck_assert_uint_eq(with_value, 3);
}
END_TEST

START_TEST(a_malformed_query_gives_null_and_a_reason_without_failing_the_run)
{
    const char *const bad[] = {"Value,",       ",",       "Value Mass", "!",
                               "mut",          "Value |", "!mut Value", "!Value | Mass",
                               "Value & Mass", "Valeu"};

    start();
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        ck_assert_msg(!tw_query_new(host, bad[i]), "accepted \"%s\"", bad[i]);
        assert_contains(tw_error(host), bad[i]);
    }
    step();
}
END_TEST

START_TEST(a_query_made_in_init_finds_tables_made_later)
{
    const tw_query *query = tw_query_new(host, "Value");

    start_with_a_crowd();
    ck_assert_uint_eq(tw_count(host, query), 3);
    tw_spawn_with(host, tw_default(Value), tw_default(Hidden));
    submit();
    ck_assert_uint_eq(tw_count(host, query), 4);
}
END_TEST

static void count_pairs(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_query *query = tw_query_new(tw, "Value");
    size_t pairs = 0;

    for (const tw_batch *outer = tw_first(tw, query); outer; outer = tw_next(outer)) {
        for (const tw_batch *inner = tw_first(tw, query); inner; inner = tw_next(inner))
            pairs += outer->count * inner->count;
    }
    trace("%zu", pairs);
    tw_query_free(tw, query);
}

START_TEST(systems_and_handlers_iterate_one_query_inside_itself)
{
    tw_system(host, "pairs", TW_FIXED, "Mass", count_pairs);
    tw_observe(host, TW_ADDED, "Mass", count_pairs);
    start_with_a_crowd();
    step();
    expect_trace("9 9");
}
END_TEST

static void abandon_iteration(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%d", tw_first(tw, tw_query_new(tw, "Value")) != NULL);
}

START_TEST(an_iteration_ends_with_stop_or_with_its_callback)
{
    tw_system(host, "abandon", TW_FIXED, NULL, abandon_iteration);
    start_with_a_crowd();
    tw_stop(tw_first(host, tw_query_new(host, "Value")));
    step();
    submit();
    expect_trace("1");
}
END_TEST

START_TEST(find_all_counts_past_its_capacity)
{
    tw_entity found[3] = {{0}};

    start_with_a_crowd();
    ck_assert_uint_eq(tw_find_all(host, "Value", found, 2), 3);
    ck_assert(tw_has(host, found[0], Value) && tw_has(host, found[1], Value));
    ck_assert(tw_is_null(found[2]));
    ck_assert_uint_eq(count_of("TagOfNoLoadedScene"), 0);
}
END_TEST

START_TEST(equal_sets_share_an_archetype_with_ids_in_name_order)
{
    tw_id ids[3] = {0};

    start();
    const tw_entity first = tw_spawn_with(host, tw_default(Value), tw_default(Enemy));
    const tw_entity second = tw_spawn_with(host, tw_default(Enemy));

    tw_add(host, second, Value, NULL);
    submit();
    ck_assert_ptr_eq(tw_archetype_of(host, first), tw_archetype_of(host, second));
    ck_assert_uint_eq(tw_archetype_ids(tw_archetype_of(host, first), ids, 3), 2);
    ck_assert_uint_eq(ids[0], tw_find_id(host, "Enemy"));
    ck_assert_uint_eq(ids[1], tw_find_id(host, "Value"));
}
END_TEST

START_TEST(switched_off_rows_split_a_batch)
{
    tw_entity entities[5];

    start();
    tw_spawn_many(host, 5, entities, tw_value(Value, (Value[]){{0}, {1}, {2}, {3}, {4}}),
                  tw_default(Light));
    submit();
    trace_batches(host, "Value, Light");
    expect_trace("0 1 2 3 4 |");
    tw_enable(host, entities[2], Light, false);
    trace_batches(host, "Value, Light");
    expect_trace("0 1 | 3 4 |");
    trace_batches(host, "Value, ?Light");
    expect_trace("0 1 | 2 | 3 4 |");
    trace_batches(host, "Value, !Light");
    expect_trace("2 |");
    trace_batches(host, "Value");
    expect_trace("0 1 2 3 4 |");
}
END_TEST

/* Starts a system on `terms` and lets it see two entities, in two tables, once. */
static tw_entity start_detecting(const char *terms)
{
    tw_system(host, "detect", TW_FIXED, terms, record_enter);
    start();
    const tw_entity entity = tw_spawn_with(host, tw_value(Value, &(Value){1}), tw_default(Mass));

    tw_spawn_with(host, tw_value(Value, &(Value){2}), tw_default(Mass), tw_default(Enemy));
    step();
    expect_trace("enter:2 enter:1");
    return entity;
}

START_TEST(changed_gives_the_batches_written_since_the_last_run)
{
    const tw_entity entity = start_detecting("changed Value");

    ck_assert_int_eq(tw_get(host, entity, Value)->n, 1);
    tw_edit(host, entity, Mass)->kg = 2;
    step();
    expect_trace("");
    tw_edit(host, entity, Value)->n = 3;
    step();
    step();
    expect_trace("enter:3");
    tw_set(host, entity, Value, &(Value){4});
    step();
    tw_add(host, entity, Value, &(Value){5});
    step();
    expect_trace("enter:4 enter:5");
}
END_TEST

START_TEST(a_written_entity_is_still_changed_after_a_move)
{
    const tw_entity entity = start_detecting("changed Value");

    tw_edit(host, entity, Value)->n = 3;
    tw_add_tag(host, entity, Enemy);
    step();
    expect_trace("enter:2 enter:3");
}
END_TEST

START_TEST(several_changed_terms_must_all_hold)
{
    const tw_entity entity = start_detecting("changed Value, changed Mass");

    tw_edit(host, entity, Value)->n = 3;
    step();
    expect_trace("");
    tw_edit(host, entity, Value)->n = 4;
    tw_edit(host, entity, Mass)->kg = 4;
    step();
    expect_trace("enter:4");
}
END_TEST

static void write_enemies(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    if (tw_batch_has(batch, Enemy))
        tw_write(batch, Value)[0].n++;
}

START_TEST(a_mut_term_changes_only_the_batches_that_it_writes)
{
    tw_system(host, "detect", TW_FIXED, "changed Value", record_enter);
    tw_system(host, "write", TW_FIXED, "mut Value", write_enemies);
    start_with_a_crowd();
    step();
    take_trace();
    step();
    expect_trace("enter:3");
}
END_TEST

START_TEST(outside_a_system_everything_has_changed)
{
    start_with_a_crowd();
    step();
    ck_assert_uint_eq(count_of("changed Value"), 3);
}
END_TEST

TCase *queries_cases(void)
{
    TCase *cases = world_case("queries");

    tcase_add_test(cases, each_kind_of_term_selects_its_entities);
    tcase_add_test(cases, an_absent_optional_or_alternative_reads_as_null);
    tcase_add_test(cases, a_malformed_query_gives_null_and_a_reason_without_failing_the_run);
    tcase_add_test(cases, a_query_made_in_init_finds_tables_made_later);
    tcase_add_test(cases, systems_and_handlers_iterate_one_query_inside_itself);
    tcase_add_test(cases, an_iteration_ends_with_stop_or_with_its_callback);
    tcase_add_test(cases, find_all_counts_past_its_capacity);
    tcase_add_test(cases, equal_sets_share_an_archetype_with_ids_in_name_order);
    tcase_add_test(cases, switched_off_rows_split_a_batch);
    tcase_add_test(cases, changed_gives_the_batches_written_since_the_last_run);
    tcase_add_test(cases, a_written_entity_is_still_changed_after_a_move);
    tcase_add_test(cases, several_changed_terms_must_all_hold);
    tcase_add_test(cases, a_mut_term_changes_only_the_batches_that_it_writes);
    tcase_add_test(cases, outside_a_system_everything_has_changed);
    return cases;
}
