/* The terms `modified` and `via`. */
#include "watch/watched.h"

static const uint32_t storages[] = {0, TW_SPARSE};
static tw_entity entities[4];

static void look_at(const char *query, tw_batch_fn *run)
{
    static char label[] = "saw";

    tw_register_system(
        host, TW_DESC(tw_system_desc, .name = "look", .query = query, .run = run, .data = label));
}

static void start_with_values(uint32_t storage)
{
    tw_component_with(host, Value, TW_WATCHED | storage);
    start();
    for (int i = 0; i < 4; i++)
        entities[i] = spawn_value(i);
    step();
    take_trace();
}

static void raise_twos(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Value *values = tw_write(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        values[i].n += values[i].n == 2 ? 20 : 0;
}

START_TEST(modified_matches_exactly_the_changed_and_the_new) /* in each storage */
{
    look_at("modified Value", record);
    start_with_values(storages[_i]);
    step();
    expect_trace("");
    tw_set(host, entities[0], Value, &(Value){0});
    tw_set(host, entities[2], Value, &(Value){20});
    tw_add_tag(host, entities[1], Enemy);
    spawn_value(9);
    step();
    expect_trace("saw:20 saw:9");
    step();
    expect_trace("");
}
END_TEST

START_TEST(a_system_sees_what_an_earlier_one_of_the_step_wrote) /* plain, and in jobs */
{
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "early", .query = "mut Value",
                               .run = raise_twos, .flags = _i ? TW_PARALLEL : 0, .job_rows = 1));
    look_at("modified Value", record);
    start_with_values(0);
    tw_set(host, entities[1], Value, &(Value){2});
    submit();
    step();
    expect_trace("saw:22");
    step();
    expect_trace("");
}
END_TEST

static void raise_and_record(tw_context *tw, const tw_batch *batch)
{
    record(tw, batch);
    raise_twos(tw, batch);
}

START_TEST(own_writes_are_passed_over_but_others_see_them)
{
    static char label[] = "other";

    tw_register_system(host, TW_DESC(tw_system_desc, .name = "first", .query = "modified Value",
                                     .run = record, .data = label));
    look_at("mut modified Value", raise_and_record);
    start_with_values(0);
    step();
    expect_trace("other:22");
}
END_TEST

static tw_query *asked;

static void count_asked(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%zu", tw_count(tw, asked));
}

START_TEST(a_query_object_counts_from_the_running_systems_last_run)
{
    asked = tw_query_new(host, "modified Value");
    tw_system(host, "early", TW_FIXED, "mut Value", raise_twos);
    look_at(NULL, count_asked);
    start_with_values(0);
    step();
    spawn_value(2);
    step();
    step();
    expect_trace("0 1 0");
    ck_assert_uint_eq(tw_count(host, asked), 5);
}
END_TEST

START_TEST(several_modified_terms_need_all_or_as_alternatives_any)
{
    tw_component_with(host, Light, TW_WATCHED);
    look_at(_i ? "modified Value | modified Light" : "modified Value, modified Light", record);
    start_with_values(0);
    tw_add_many(host, entities, 4, Light, NULL);
    step();
    take_trace();
    tw_edit(host, entities[0], Value)->n = 10;
    tw_edit(host, entities[1], Light)->lux = 1;
    tw_edit(host, entities[3], Value)->n = 13;
    tw_edit(host, entities[3], Light)->lux = 1;
    step();
    expect_trace(_i ? "saw:10 saw:1 saw:13" : "saw:13");
}
END_TEST

START_TEST(a_restore_brings_back_what_a_system_has_not_seen) /* of each form and storage */
{
    look_at("modified Value", record);
    start_with_values(storages[_i & 1]);

    tw_snapshot *snapshot = tw_snapshot_new(host);
    tw_edit(host, entities[1], Value)->n = 11;
    submit();
    tw_edit(host, entities[3], Value)->n = 13;
    ck_assert_int_eq(tw_take_snapshot(host, snapshot, _i & 2 ? TW_PORTABLE : 0), TW_OK);
    for (int round = 0; round < 2; round++) {
        step();
        expect_trace("saw:11 saw:13");
        ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
    }
}
END_TEST

static void record_via(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    const Value *own = tw_read(batch, Value);
    const Value *other = tw_read_via(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        trace("%d>%d", own[i].n, other ? other[i].n : -1);
}

/* Entity 1 aims at 0, 2 at 1, 3 at an entity without a Value, 4 at a dead one, and 5 at none. */
static void start_aiming(uint32_t storage)
{
    tw_component_with(host, Value, storage);
    tw_component_with(host, Target, storage);
    tw_link(host, Target, who, TW_LINK_KEEP);
    start();

    const tw_entity dead = spawn_value(9);
    entities[0] = spawn_value(0);
    entities[1] = spawn_aiming(1, entities[0]);
    entities[2] = spawn_aiming(2, entities[1]);
    spawn_aiming(3, tw_spawn(host));
    spawn_aiming(4, dead);
    spawn_aiming(5, tw_null());
    tw_destroy(host, dead);
    submit();
}

START_TEST(via_matches_on_the_target_and_reads_its_value) /* in each storage */
{
    look_at("Value, Value via Target.who", record_via);
    start_aiming(storages[_i]);
    step();
    expect_trace("1>0 2>1");
    ck_assert_uint_eq(count_of("Target, !Value via Target.who"), 3);
    ck_assert_uint_eq(count_of("Value, !Value via Target.who"), 4);
    tw_edit(host, entities[1], Target)->who = entities[2];
    step();
    expect_trace("1>2 2>1");
}
END_TEST

START_TEST(an_optional_via_term_is_null_where_the_target_lacks_it)
{
    look_at("Value, Target, ?Value via Target.who", record_via);
    start_aiming(0);
    step();
    expect_trace("1>0 2>1 3>-1 4>-1 5>-1");
}
END_TEST

static void take_aim_and_record(tw_context *tw, const tw_batch *batch)
{
    Target *first = tw_write(batch, Target);

    first->who = tw_read(batch, Value)->n == 1 ? tw_null() : entities[0];
    record_via(tw, batch);
}

START_TEST(a_write_to_one_row_does_not_change_what_an_optional_term_shows_of_the_others)
{
    look_at("Value, mut Target, ?Value via Target.who", take_aim_and_record);
    start_aiming(0);
    step();
    expect_trace("1>0 2>1 3>-1 4>-1 5>-1");
}
END_TEST

START_TEST(via_parent_follows_the_hierarchy_and_its_switches)
{
    look_at("Value, Value via parent", record_via);
    start_aiming(0);
    tw_set_parent(host, entities[2], entities[0]);
    tw_add(host, entities[0], Light, NULL);
    step();
    expect_trace("2>0");
    ck_assert_uint_eq(count_of("Light via parent"), 1);
    tw_enable(host, entities[0], Light, false);
    ck_assert_uint_eq(count_of("Light via parent"), 0);
    ck_assert_uint_eq(count_of("Value, !Light via parent"), 6);
}
END_TEST

static void copy_from_target(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Cell *cells = tw_write(batch, Cell);
    const Value *values = tw_read_via(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        cells[i].number = values[i].n;
}

START_TEST(each_of_many_rows_gets_its_own_targets_value) /* plain, and in jobs */
{
    enum { ROWS = 1500, GAP = 311 };
    static tw_entity rows[ROWS];

    reopen_world(TW_DESC(tw_world_desc, .threads = 2));
    tw_component(host, Cell);
    tw_link(host, Target, who, TW_LINK_KEEP);
    tw_register_system(
        host, TW_DESC(tw_system_desc, .name = "copy", .query = "mut Cell, Value via Target.who",
                      .run = copy_from_target, .flags = _i ? TW_PARALLEL : 0, .job_rows = 100));
    start();
    for (int i = 0; i < ROWS; i++)
        rows[i] = tw_spawn_with(host, tw_default(Cell),
                                tw_value(Target, &(Target){i % GAP ? spawn_value(i) : tw_null()}));
    step();

    int wrong = 0;
    for (int i = 0; i < ROWS; i++)
        wrong += tw_get(host, rows[i], Cell)->number != (i % GAP ? i : 0);
    ck_assert_int_eq(wrong, 0);
}
END_TEST

START_TEST(a_job_may_not_read_through_a_link_what_its_system_writes)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "race",
                                     .query = "mut Value, Value via Target.who", .run = record_via,
                                     .flags = TW_PARALLEL));
    start_aiming(0);
    tw_world_step(world);
    expect_failure("tw_read_via", "a parallel system writes \"Value\"");
}
END_TEST

START_TEST(reading_via_without_such_a_term_is_misuse)
{
    look_at("Value", record_via);
    start_aiming(0);
    tw_world_step(world);
    expect_failure("tw_read_via", "\"Value\" has no via term");
}
END_TEST

static const char *const refusals[][2] = {
    {"modified Mass", "\"Mass\" is not TW_WATCHED"},
    {"modified Enemy", "\"Enemy\" is a tag, which has no value"},
    {"Destroyed via Target.who", "via reaches only live entities"},
    {"!Destroyed via parent", "via reaches only live entities"},
    {"!modified Target", "modified cannot be combined"},
    {"Value via Cell.number", "\"Cell.number\" is not a link"},
    {"Value via Target.woh", "did you mean \"who\""},
    {"Value via Traget.who", "no plugin registers \"Traget\""},
    {"Valeu via parent", "no plugin registers \"Valeu\""},
    {"Value via Holds.what", "\"Holds.what\" is in a buffer"},
    {"Value via Target", "such as Target.who"},
    {"mut Value via parent", "via cannot be combined"},
    {"Mass | Value via parent", "an alternative cannot have via"},
};

START_TEST(a_term_that_cannot_work_is_refused_by_name)
{
    tw_index(host, Cell, number);
    tw_component_with(host, Holds, TW_BUFFER);
    tw_link(host, Holds, what, TW_LINK_KEEP);
    start_aiming(0);
    ck_assert_ptr_null(tw_query_new(host, refusals[_i][0]));
    assert_contains(tw_error(host), refusals[_i][1]);
}
END_TEST

START_TEST(a_scope_has_neither_term)
{
    tw_observe(host, TW_ADDED, _i ? "Value via parent" : "modified Value", record);
    expect_failure(_i ? "a scope cannot have via" : "a scope cannot have modified");
}
END_TEST

START_TEST(the_keywords_remain_free_as_names)
{
    tw_tag(host, "modified");
    tw_tag(host, "via");
    start();

    const tw_entity parent = tw_spawn(host);
    tw_add_type(host, parent, tw_type_by_name(host, "modified"), NULL, NULL);
    tw_add_type(host, parent, tw_type_by_name(host, "via"), NULL, NULL);
    tw_set_parent(host, tw_spawn(host), parent);
    submit();
    ck_assert_uint_eq(count_of("modified , mut via"), 1);
    ck_assert_uint_eq(count_of("modified via parent, via via parent, !via"), 1);
}
END_TEST

TCase *terms_cases(void)
{
    TCase *cases = world_case("terms");

    tcase_add_loop_test(cases, modified_matches_exactly_the_changed_and_the_new, 0, 2);
    tcase_add_loop_test(cases, a_system_sees_what_an_earlier_one_of_the_step_wrote, 0, 2);
    tcase_add_test(cases, own_writes_are_passed_over_but_others_see_them);
    tcase_add_test(cases, a_query_object_counts_from_the_running_systems_last_run);
    tcase_add_loop_test(cases, several_modified_terms_need_all_or_as_alternatives_any, 0, 2);
    tcase_add_loop_test(cases, a_restore_brings_back_what_a_system_has_not_seen, 0, 4);
    tcase_add_loop_test(cases, via_matches_on_the_target_and_reads_its_value, 0, 2);
    tcase_add_test(cases, an_optional_via_term_is_null_where_the_target_lacks_it);
    tcase_add_test(cases,
                   a_write_to_one_row_does_not_change_what_an_optional_term_shows_of_the_others);
    tcase_add_test(cases, via_parent_follows_the_hierarchy_and_its_switches);
    tcase_add_loop_test(cases, each_of_many_rows_gets_its_own_targets_value, 0, 2);
    tcase_add_test(cases, a_job_may_not_read_through_a_link_what_its_system_writes);
    tcase_add_test(cases, reading_via_without_such_a_term_is_misuse);
    tcase_add_loop_test(cases, a_term_that_cannot_work_is_refused_by_name, 0,
                        sizeof refusals / sizeof *refusals);
    tcase_add_loop_test(cases, a_scope_has_neither_term, 0, 2);
    tcase_add_test(cases, the_keywords_remain_free_as_names);
    return cases;
}
