/* tw_index and tw_lookup. */
#include "watch/watched.h"

#include <string.h>

typedef struct {
    int8_t tiny;
    uint16_t small;
    int64_t large;
    bool flag;
    char word[4];
    tw_entity who;
    float real;
    int32_t pair[2];
} Keys;

TW_TYPE(Keys, tiny, small, large, flag, word, who, real, pair);

START_TEST(a_lookup_answers_by_ascending_index_as_of_the_last_submission)
{
    tw_index(host, Cell, number);
    ck_assert_str_eq(in_cell(7), "");
    start();

    const tw_entity first = spawn_in_cell(1, 0);
    const tw_entity second = spawn_in_cell(2, 7);
    spawn_in_cell(3, 7);
    ck_assert_str_eq(in_cell(7), "");
    submit();
    ck_assert_str_eq(in_cell(0), "1");
    tw_edit(host, first, Cell)->number = 7;
    ck_assert_str_eq(in_cell(7), "2 3");
    submit();
    ck_assert_str_eq(in_cell(7), "1 2 3");
    ck_assert_str_eq(in_cell(0), "");
    tw_remove(host, first, Cell);
    tw_add(host, second, Cell, &(Cell){-1});
    submit();
    ck_assert_str_eq(in_cell(7), "3");
    ck_assert_str_eq(in_cell(-1), "2");
}
END_TEST

START_TEST(a_tombstone_is_not_found)
{
    tw_component_with(host, Cell, TW_CLEANUP);
    tw_index(host, Cell, number);
    start();

    const tw_entity entity = spawn_in_cell(1, 7);
    submit();
    tw_destroy(host, entity);
    submit();
    tw_edit(host, entity, Cell)->number = 8;
    submit();
    ck_assert_str_eq(in_cell(7), "");
    ck_assert_str_eq(in_cell(8), "");
}
END_TEST

static void trace_cell_five(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    trace("(%s)", in_cell(5));
}

START_TEST(an_input_or_an_amendment_is_found_from_the_start_of_its_step)
{
    tw_index(host, Cell, number);
    tw_system(host, "look", TW_FIXED, NULL, trace_cell_five);
    start();

    const tw_entity entity = spawn_in_cell(1, 0);
    submit();
    if (_i)
        tw_amend(host, entity, Cell, &(Cell){5});
    else
        tw_input(host, entity, Cell, &(Cell){5});
    step();
    expect_trace("(1)");
}
END_TEST

START_TEST(every_kind_of_key_is_found)
{
    tw_index(host, Keys, tiny);
    tw_index(host, Keys, small);
    tw_index(host, Keys, large);
    tw_index(host, Keys, flag);
    tw_index(host, Keys, word);
    tw_index(host, Keys, who);
    start();

    const Keys keys = {-3, 600, INT64_MIN, true, {'f', 'u', 'l', 'l'}, tw_global(host), 0, {0}};
    const tw_entity entity = tw_spawn_with(host, tw_value(Keys, &keys));
    const tw_entity blank = tw_spawn_with(host, tw_default(Keys));
    const tw_entity nobody = tw_null();
    submit();
    ck_assert(tw_same(*tw_lookup(host, Keys, tiny, &keys.tiny, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, small, &keys.small, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, large, &keys.large, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, flag, &keys.flag, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, word, &keys.word, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, who, &keys.who, NULL), entity));
    ck_assert(tw_same(*tw_lookup(host, Keys, who, &nobody, NULL), blank));
    ck_assert(tw_same(*tw_lookup(host, Keys, word, "", NULL), blank));
    memcpy(tw_edit(host, entity, Keys)->word, "fu\0x", 4);
    submit();
    ck_assert_ptr_null(tw_lookup(host, Keys, word, "full", NULL));
    ck_assert(tw_same(*tw_lookup(host, Keys, word, "fu", NULL), entity));
}
END_TEST

enum { CROWD = 3000 };

/* Few keys and then many, so that lists grow, shrink and move. */
static void scatter(tw_context *tw, const tw_batch *batch)
{
    Cell *cells = tw_write(batch, Cell);
    const uint32_t step = (uint32_t)tw_step_number(tw);

    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t mixed = (batch->entities[i].index + step) * 2654435761U >> 8;
        size_t count = 0;

        tw_lookup(tw, Cell, number, &cells[i].number, &count);
        if (!count)
            tw_fail(tw, "an entity is not in its own cell");
        if (mixed % 3)
            cells[i].number = (int32_t)(mixed % (1 + step * step * 7));
    }
}

START_TEST(an_index_agrees_with_a_scan_after_parallel_writes)
{
    reopen_world(TW_DESC(tw_world_desc, .threads = 3));
    tw_index(host, Cell, number);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "scatter", .query = "mut Cell",
                                     .run = scatter, .flags = TW_PARALLEL));
    start();
    for (int i = 0; i < CROWD; i++)
        spawn_in_cell(i, 0);
    for (int32_t round = 0; round < 8; round++) {
        size_t total = 0;

        step();
        if (round == 5)
            ck_assert_int_eq(tw_compact(host), TW_OK);
        for (int32_t number = 0; number <= round * round * 7; number++) {
            size_t count = 0;
            const tw_entity *found = tw_lookup(host, Cell, number, &number, &count);
            bool right = true;

            for (size_t i = 0; i < count; i++)
                right &= tw_get(host, found[i], Cell)->number == number &&
                         (!i || found[i - 1].index < found[i].index);
            ck_assert(right);
            total += count;
        }
        ck_assert_uint_eq(total, CROWD);
    }
}
END_TEST

static tw_status spawn_early(tw_context *tw)
{
    for (int i = 0; i < 20; i++)
        tw_spawn_with(tw, tw_default(Value), tw_default(Light));
    return TW_OK;
}

static tw_status index_late(tw_context *tw)
{
    return tw_index(tw, Value, n);
}

START_TEST(a_component_can_be_indexed_after_another_plugin_has_spawned_it)
{
    size_t count = 0;

    add_plugin("early", spawn_early);
    add_plugin("late", index_late);
    start();
    tw_lookup(host, Value, n, &(int32_t){0}, &count);
    ck_assert_uint_eq(count, 20);
    ck_assert_uint_eq(count_of("Light"), 20);
    ck_assert(tw_component_flags_of(host, tw_find_id(host, "Value")) & TW_WATCHED);
}
END_TEST

static const char *const refused[][2] = {
    {"real", "floating-point"}, {"pair", "array"}, {"tyni", "no such field"}};
enum { REFUSED = sizeof refused / sizeof *refused };

START_TEST(a_field_that_cannot_be_indexed_is_refused_by_name) /* each of REFUSED */
{
    ck_assert_int_eq(tw_index_type(host, TW_TYPE_OF(Keys), refused[_i][0]), TW_BAD_INPUT);
    expect_failure("cannot index \"Keys.", refused[_i][0], refused[_i][1]);
}
END_TEST

START_TEST(a_lookup_needs_an_index)
{
    tw_index(host, Keys, tiny);
    start();
    ck_assert_ptr_null(tw_lookup(host, Keys, small, &(uint16_t){0}, NULL));
    expect_failure("\"Keys.small\" is not indexed");
}
END_TEST

START_TEST(a_tag_cannot_be_watched)
{
    tw_component_with(host, Enemy, TW_WATCHED);
    expect_failure("\"Enemy\" lists no field");
}
END_TEST

TCase *indexes_cases(void)
{
    TCase *cases = world_case("indexes");

    tcase_add_test(cases, a_lookup_answers_by_ascending_index_as_of_the_last_submission);
    tcase_add_test(cases, a_tombstone_is_not_found);
    tcase_add_loop_test(cases, an_input_or_an_amendment_is_found_from_the_start_of_its_step, 0, 2);
    tcase_add_test(cases, every_kind_of_key_is_found);
    tcase_add_test(cases, an_index_agrees_with_a_scan_after_parallel_writes);
    tcase_add_test(cases, a_component_can_be_indexed_after_another_plugin_has_spawned_it);
    tcase_add_loop_test(cases, a_field_that_cannot_be_indexed_is_refused_by_name, 0, REFUSED);
    tcase_add_test(cases, a_lookup_needs_an_index);
    tcase_add_test(cases, a_tag_cannot_be_watched);
    return cases;
}
