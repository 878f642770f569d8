/* Where values lie after compaction and large passes, and the ways of finding them. */
#include "lifecycle/fixture.h"

enum { SETS = 16, LINE = 64 };

static const tw_type *const tags[] = {TW_TYPE_OF(Enemy), TW_TYPE_OF(Ghost), TW_TYPE_OF(Confused),
                                      TW_TYPE_OF(Hidden)};

/* Entities whose Value is their index, over the archetypes of the first `sets` sets of tags. */
static void spawn_spread(tw_entity *out, size_t count, size_t sets)
{
    tw_spawn_many(host, count, out, tw_default(Value), tw_default(Position));
    for (size_t i = 0; i < count; i++) {
        tw_set(host, out[i], Value, &(Value){(int32_t)out[i].index});
        for (size_t bit = 0; bit < sizeof tags / sizeof *tags; bit++) {
            if (i % sets >> bit & 1)
                tw_add_type(host, out[i], tags[bit], NULL, NULL);
        }
    }
    submit();
}

static size_t count_strays(const tw_batch *batch)
{
    const Value *value = tw_read(batch, Value);
    size_t strays = 0;

    for (size_t row = 0; row < batch->count; row++)
        strays += value[row].n != (int32_t)batch->entities[row].index;
    return strays;
}

static void expect_values_in_place(const tw_query *query, size_t count)
{
    size_t strays = 0;

    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch)) {
        const Value *value = tw_read(batch, Value);

        strays += count_strays(batch);
        for (size_t row = 0; row < batch->count; row++)
            strays += tw_get(host, batch->entities[row], Value) != &value[row];
    }
    ck_assert_uint_eq(strays, 0);
    ck_assert_uint_eq(tw_count(host, query), count);
}

START_TEST(compaction_lays_short_columns_end_to_end_on_cache_lines)
{
    enum { COUNT = 25 * SETS };
    const tw_query *query = tw_query_new(host, "Value");
    tw_entity entities[COUNT];
    uintptr_t next = 0;

    start();
    spawn_spread(entities, COUNT, SETS);
    expect_values_in_place(query, COUNT);
    tw_compact(host);
    expect_values_in_place(query, COUNT);
    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch)) {
        const uintptr_t first = (uintptr_t)tw_read(batch, Value);

        ck_assert_uint_eq(first % LINE, 0);
        ck_assert(!next || first == next);
        next = (first + batch->count * sizeof(Value) + LINE - 1) / LINE * LINE;
    }
}
END_TEST

START_TEST(packed_columns_can_grow_move_and_go)
{
    enum { COUNT = 400 * SETS };
    static tw_entity entities[COUNT];
    const tw_query *query = tw_query_new(host, "Value");

    start();
    spawn_spread(entities, SETS, SETS);
    tw_destroy_all(host, query);
    tw_compact(host);
    const size_t before = allocator_bytes();

    spawn_spread(entities, COUNT, SETS);
    tw_compact(host);
    spawn_spread(entities, COUNT, SETS / 2);
    expect_values_in_place(query, 2 * COUNT);
    tw_add_all(host, query, Mass, NULL);
    tw_compact(host);
    expect_values_in_place(query, 2 * COUNT);
    tw_destroy_all(host, query);
    tw_compact(host);
    /* What stays is a record and a free handle for each, and the new archetypes. */
    ck_assert_uint_lt(allocator_bytes(),
                      before + 2 * COUNT * 2 * sizeof(tw_entity) + COUNT * sizeof(Value));
}
END_TEST

static size_t departed;

static void check_departed(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    ck_assert_uint_eq(count_strays(batch), 0);
    departed += batch->count;
}

/* A table beyond the cache has its holes filled a stretch at a time; the order is the usual one. */
START_TEST(holes_of_a_large_table_are_filled_in_order_of_change)
{
    enum { COUNT = 140000, EACH = 3000, END = COUNT - 2 * EACH, STRIDE = 7919 };
    static tw_entity rows[COUNT];
    static uint32_t leaving[2 * EACH];
    static bool leaves[COUNT];
    const tw_query *stayers = tw_query_new(host, "Value, !Ghost");

    tw_observe(host, TW_REMOVED, "Value", check_departed);
    start();
    spawn_spread(rows, COUNT, 1);
    for (uint32_t i = 0; i < 2 * EACH; i++) {
        const uint32_t row = leaving[i] = i * STRIDE % COUNT;

        leaves[row] = true;
        if (i < EACH)
            tw_destroy(host, rows[row]);
        else
            tw_add_tag(host, rows[row], Ghost);
    }
    submit();
    ck_assert_uint_eq(departed, EACH);
    expect_values_in_place(tw_query_new(host, "Value, Ghost"), EACH);
    expect_values_in_place(stayers, END);
    for (uint32_t i = 0, filler = END; i < 2 * EACH; i++) {
        while (leaving[i] < END && leaves[filler])
            filler++;
        if (leaving[i] < END)
            rows[leaving[i]] = rows[filler++];
    }

    const tw_batch *batch = tw_first(host, stayers);
    ck_assert_mem_eq(batch->entities, rows, END * sizeof *rows);
    tw_stop(batch);
}
END_TEST

START_TEST(a_batch_keeps_its_columns_while_spawns_make_new_archetypes)
{
    enum { COUNT = 4 };
    const tw_query *query = tw_query_new(host, "?Mass, Position, Value");
    tw_entity entities[COUNT];
    size_t batches = 0;

    start();
    spawn_spread(entities, COUNT, COUNT);
    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch)) {
        ck_assert_uint_eq(count_strays(batch), 0);
        for (size_t i = 0; i < sizeof tags / sizeof *tags; i++)
            tw_spawn_with(host, tw_default(Value), tw_default(Position), tw_default(Mass),
                          {tags[i], NULL},
                          {batches % 2 ? TW_TYPE_OF(Fed) : TW_TYPE_OF(Hungry), NULL});
        ck_assert_uint_eq(count_strays(batch), 0);
        ck_assert_ptr_null(tw_read(batch, Mass));
        batches++;
    }
    ck_assert_uint_eq(batches, COUNT);
}
END_TEST

/* Each file that includes a type's header has a descriptor of its own. */
START_TEST(one_descriptor_finds_values_after_another_has_met_more_archetypes)
{
    const tw_type twin = *TW_TYPE_OF(Value);
    const tw_query *query = tw_query_new(host, "Value");
    tw_entity entities[SETS];

    start();
    const tw_entity first = spawn_value(0);
    submit();
    tw_set(host, first, Value, &(Value){(int32_t)first.index});
    ck_assert_ptr_eq(tw_get_type(host, first, &twin), tw_edit(host, first, Value));
    spawn_spread(entities, SETS, SETS);
    expect_values_in_place(query, SETS + 1);
    tw_compact(host);
    ck_assert_ptr_eq(tw_get_type(host, first, &twin), tw_edit(host, first, Value));
}
END_TEST

static const tw_query *shared_query;

static void write_shared(tw_context *tw, const tw_batch *unused TW_UNUSED)
{
    for (const tw_batch *batch = tw_first(tw, shared_query); batch; batch = tw_next(batch))
        tw_write(batch, Value)->n++;
}

static void read_shared(tw_context *tw, const tw_batch *unused TW_UNUSED)
{
    for (const tw_batch *batch = tw_first(tw, shared_query); batch; batch = tw_next(batch))
        trace("n:%d", tw_read(batch, Value)->n);
}

START_TEST(a_write_that_passed_elsewhere_is_still_refused_in_an_input_system)
{
    shared_query = tw_query_new(host, "mut Value");
    tw_system(host, "forbidden", TW_INPUT, NULL, write_shared);
    start();
    const tw_entity entity = spawn_value(1);
    submit();
    write_shared(host, NULL);
    tw_world_step(world);
    expect_failure("tw_write", "an input system");
    ck_assert_int_eq(tw_get(host, entity, Value)->n, 2);
}
END_TEST

START_TEST(a_read_that_passed_elsewhere_is_still_refused_in_a_job_that_writes_the_type)
{
    shared_query = tw_query_new(host, "Value");
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "forbidden", .query = "?mut Value",
                                     .run = read_shared, .flags = TW_PARALLEL));
    start();
    const tw_entity entity = tw_spawn(host);
    step(); /* makes the job, at which all that has passed is forgotten */
    tw_add(host, entity, Value, &(Value){1});
    submit();
    read_shared(host, NULL);
    tw_world_step(world);
    expect_failure("tw_read", "only in its batch");
    expect_trace("n:1 n:0");
}
END_TEST

START_TEST(only_the_batch_of_an_open_iteration_can_be_advanced)
{
    const tw_query *query = tw_query_new(host, "Value");
    tw_entity entities[SETS];

    start();
    spawn_spread(entities, SETS, SETS);

    const tw_batch *batch = tw_next(tw_first(host, query));
    const tw_batch copy = *batch;
    if (_i)
        tw_stop(batch);
    ck_assert_ptr_null(tw_next(_i ? batch : &copy));
    expect_failure("tw_next", "not from tw_first, or its iteration has ended");
}
END_TEST

START_TEST(get_many_agrees_with_get)
{
    enum { COUNT = 1000 };
    static tw_entity entities[COUNT];
    static Value values[COUNT];
    static bool found[COUNT];
    size_t present = 0;

    start();
    spawn_spread(entities, COUNT / 2, 1);
    spawn_spread(entities + COUNT / 2, COUNT / 2, SETS);
    for (size_t i = 5; i < COUNT; i += 37) {
        tw_destroy(host, entities[i]);
        tw_remove(host, entities[i + 9], Value);
    }
    submit();
    entities[100] = spawn_value(-1);
    entities[101] = tw_null();
    entities[102].index = UINT32_MAX;
    entities[103].generation += 1U << 18;

    const size_t count = tw_get_many(host, entities, COUNT, Value, values, found);
    for (size_t i = 0; i < COUNT; i++) {
        const Value *value = tw_get(host, entities[i], Value);

        ck_assert_int_eq(value != NULL, tw_has(host, entities[i], Value));
        ck_assert_int_eq(found[i], value != NULL);
        ck_assert_int_eq(values[i].n, value ? value->n : 0);
        present += found[i];
    }
    ck_assert_uint_eq(count, present);
    ck_assert(found[100] && !found[103] && present > COUNT / 2);
}
END_TEST

TCase *storage_cases(void)
{
    TCase *cases = world_case("storage");

    tcase_add_test(cases, compaction_lays_short_columns_end_to_end_on_cache_lines);
    tcase_add_test(cases, packed_columns_can_grow_move_and_go);
    tcase_add_test(cases, holes_of_a_large_table_are_filled_in_order_of_change);
    tcase_add_test(cases, a_batch_keeps_its_columns_while_spawns_make_new_archetypes);
    tcase_add_test(cases, one_descriptor_finds_values_after_another_has_met_more_archetypes);
    tcase_add_test(cases, a_write_that_passed_elsewhere_is_still_refused_in_an_input_system);
    tcase_add_test(cases,
                   a_read_that_passed_elsewhere_is_still_refused_in_a_job_that_writes_the_type);
    tcase_add_loop_test(cases, only_the_batch_of_an_open_iteration_can_be_advanced, 0, 2);
    tcase_add_test(cases, get_many_agrees_with_get);
    return cases;
}
