/* Who sees local entities, and who may change what. */
#include "local/local.h"

static tw_entity local;
static tw_entity plain;

static void start_with_both(void)
{
    start();
    local = spawn_local(host, 2);
    plain = spawn_value(1);
    submit();
}

START_TEST(only_systems_outside_the_simulation_see_them)
{
    add_recorder("fixed", TW_FIXED, "Value");
    add_recorder("update", TW_UPDATE, "Value");
    add_recorder("late", TW_LATE, "Value, !tw_local");
    add_recorder("render", TW_RENDER, "Value, tw_local");
    start_with_both();
    step();
    expect_trace("fixed:1 update:1 update:2 late:1 render:2");
    ck_assert_uint_eq(plain.index, 1);
    ck_assert_uint_eq(tw_entity_count(host), 2);
}
END_TEST

static void search(tw_context *tw)
{
    Value values[2];

    trace("%d%d%d%d", tw_alive(tw, local), tw_has(tw, local, Value),
          tw_get(tw, local, Value) != NULL, tw_edit(tw, local, Value) != NULL);
    trace("%d", !tw_is_null(tw_find(tw, "spark")) + !tw_is_null(tw_find_child(tw, plain, "spark")));
    trace("%zu%zu%zu", tw_entity_count(tw), tw_find_all(tw, "Value", NULL, 0),
          tw_get_many(tw, ((tw_entity[]){plain, local}), 2, Value, values, NULL));
}

static void search_in_system(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    search(tw);
}

static void search_in_handler(tw_context *tw, const tw_events *events TW_UNUSED)
{
    search(tw);
}

START_TEST(no_call_shows_them_to_the_simulation)
{
    tw_system(host, "fixed", TW_FIXED, NULL, search_in_system);
    tw_system(host, "update", TW_UPDATE, NULL, search_in_system);
    start_with_both();
    tw_set_name(host, local, "spark");
    tw_set_parent(host, local, plain);

    const tw_subscription handler =
        tw_subscribe(host, TW_FIXED_UPDATE_COMPLETED, search_in_handler);
    step();
    expect_trace("0000 0 111 0000 0 111 1111 2 222");
    ck_assert(tw_is_null(tw_first_child(host, plain)));
    tw_dispose(host, handler);
}
END_TEST

static void change_locals(tw_context *tw, const tw_batch *batch)
{
    tw_write(batch, Value)->n += 10;
    if (tw_edit(tw, tw_null(), Value)) /* as after a search that found none */
        tw_fail(tw, "null has a value");
    tw_add_tag(tw, batch->entities[0], Enemy);
    tw_add(tw, batch->entities[0], Light, NULL);
    tw_edit_queued(tw, batch->entities[0], Light)->lux = 4;
    tw_spawn_with(tw, tw_default(tw_local), tw_default(Mass));
}

START_TEST(a_strict_frame_may_change_them)
{
    reopen_strict();
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "change", .run = change_locals,
                               .phase = _i & 1 ? TW_RENDER : TW_UPDATE,
                               .query = "tw_local, mut Value", .flags = _i & 2 ? TW_PARALLEL : 0));
    start_with_both();
    step();
    submit();
    ck_assert_int_eq(tw_get(host, local, Value)->n, 12);
    ck_assert(tw_has(host, local, Enemy));
    ck_assert_int_eq(tw_get(host, local, Light)->lux, 4);
    ck_assert_uint_eq(count_of("tw_local, Mass"), 1);
}
END_TEST

/* Each repeats an allowed call, which must not open a way round the checks. */
static void overreach(tw_context *tw, const tw_batch *batch)
{
    const int how = *(const int *)batch->data;
    const tw_entity both[] = {local, plain};

    for (size_t i = 0; i < 2; i++) {
        if (how == 0)
            tw_add_tag(tw, both[i], Enemy);
        else if (how == 1)
            tw_destroy(tw, both[i]);
        else if (how == 2)
            tw_set(tw, both[i], Value, &(Value){9});
        else if (how == 3)
            tw_set_name(tw, both[i], "name");
        else
            tw_spawn_parts(tw, (tw_part[]){tw_default(Mass), tw_default(tw_local)}, 2 - i, NULL);
    }
}

START_TEST(a_strict_frame_may_change_nothing_else)
{
    reopen_strict();
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "reach", .run = overreach,
                                     .phase = TW_UPDATE, .data = &_i));
    start_with_both();
    tw_world_step(world);
    expect_failure("not allowed in an update or late system when strict is on");
}
END_TEST

START_TEST(their_observer_may_change_nothing_else)
{
    start_with_both();
    tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED, .handler = overreach,
                                       .scope = "tw_local, Ghost", .data = &_i));
    tw_add_tag(host, local, Ghost);
    tw_submit(host);
    expect_failure("not allowed in an observer of local entities");
}
END_TEST

START_TEST(only_an_observer_that_names_the_tag_hears_of_them)
{
    watch(TW_ADDED, "Value", "any");
    watch(TW_ADDED, "Value, tw_local", "local");
    watch(TW_REMOVED, "Value, tw_local", "gone");
    start_with_both();
    tw_destroy(host, local);
    submit();
    expect_trace("any:1 local:2 gone:2");
}
END_TEST

static void burst(tw_context *tw, const tw_batch *batch)
{
    if (tw_step_number(tw) == 0) {
        local = tw_spawn_with(tw, tw_default(tw_local), tw_default(Value));
        tw_set(tw, local, Value, &(Value){5});
        tw_set_parent(tw, local, batch->entities[0]);
    } else {
        tw_add_tag(tw, local, Enemy);
    }
}

START_TEST(the_simulation_has_one_until_it_is_submitted)
{
    tw_system(host, "burst", TW_FIXED, "Value", burst);
    start();
    plain = spawn_value(1);
    step();
    ck_assert_int_eq(tw_get(host, local, Value)->n, 5);
    ck_assert(tw_same(tw_parent(host, local), plain));
    tw_world_step(world);
    expect_failure("tw_add", "is local, and the simulation loses sight of it");
}
END_TEST

static void ask_for_locals(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_find_all(tw, "tw_local", NULL, 0);
}

START_TEST(what_cannot_work_is_refused)
{
    static const char *const reasons[] = {"a fixed system sees no local entities",
                                          "needs local entities",
                                          "cannot be optional",
                                          "from its spawn or not at all",
                                          "its children must be local too",
                                          "its holder must be local too",
                                          "inputs are for the simulation"};

    tw_link(host, Target, who, TW_LINK_KEEP);
    if (_i < 2)
        tw_system(host, "ask", TW_FIXED, _i ? NULL : "tw_local", ask_for_locals);
    if (_i > 0)
        start_with_both();
    if (_i == 2)
        watch(TW_ADDED, "Value, ?tw_local", "either");
    if (_i == 3)
        tw_add_tag(host, plain, tw_local);
    if (_i == 4)
        tw_set_parent(host, plain, local);
    if (_i == 5)
        tw_add(host, plain, Target, &(Target){local});
    if (_i == 6)
        tw_input(host, local, Value, &(Value){3});
    tw_world_step(world);
    expect_failure(reasons[_i]);
}
END_TEST

START_TEST(they_die_with_a_parent_of_either_kind)
{
    start_with_both();

    const tw_entity grandchild = spawn_local(host, 3);
    const tw_entity adopted = spawn_local(host, 4);
    tw_set_parent(host, local, plain);
    tw_set_parent(host, adopted, plain);
    tw_set_parent(host, grandchild, local);
    submit();
    ck_assert(tw_same(tw_first_child(host, local), grandchild));
    tw_set_parent(host, adopted, tw_null());
    tw_destroy(host, plain);
    submit();
    ck_assert_uint_eq(tw_entity_count(host), 1);
    ck_assert(tw_alive(host, adopted));
}
END_TEST

START_TEST(their_links_have_policies_but_no_lookup_finds_them)
{
    size_t count = 0;

    tw_link(host, Target, who, _i ? TW_LINK_DESTROY : TW_LINK_CLEAR);
    start_with_both();
    tw_add(host, local, Target, &(Target){plain});
    submit();
    tw_linked(host, Target, who, plain, &count);
    ck_assert_uint_eq(count, 0);
    tw_destroy(host, plain);
    submit();
    ck_assert(_i ? !tw_exists(host, local) : tw_is_null(tw_get(host, local, Target)->who));
}
END_TEST

static void trace_old(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    trace("%d>%d", tw_read_old(batch, Value)->n, tw_read(batch, Value)->n);
}

START_TEST(their_values_can_be_watched)
{
    tw_component_with(host, Value, TW_WATCHED);
    tw_observe(host, TW_MODIFIED, "Value, tw_local", trace_old);
    watch(TW_MODIFIED, "Value", "any");
    start_with_both();
    tw_edit(host, local, Value)->n = 7;
    submit();
    expect_trace("2>7");
}
END_TEST

START_TEST(they_can_have_sparse_components)
{
    tw_component_with(host, Cell, TW_SPARSE);
    add_recorder("fixed", TW_FIXED, "Value, Cell");
    add_recorder("with", TW_UPDATE, "Value, Cell");
    add_recorder("without", TW_RENDER, "Value, !Cell");
    watch(TW_ADDED, "Value, Cell, tw_local", "added");
    start_with_both();
    spawn_local(host, 3);
    tw_add_many(host, ((tw_entity[]){local, plain}), 2, Cell, ((Cell[]){{20}, {10}}));
    step();
    expect_trace("added:2 fixed:1 with:1 with:2 without:3");
    ck_assert_int_eq(tw_get(host, local, Cell)->number, 20);
    tw_remove(host, local, Cell);
    submit();
    ck_assert_uint_eq(count_of("Cell"), 1);
}
END_TEST

START_TEST(their_tombstones_stay_local)
{
    add_recorder("fixed", TW_FIXED, "Destroyed, Slot");
    add_recorder("update", TW_UPDATE, "Destroyed, Slot");
    start_with_both();
    tw_add(host, local, Slot, NULL);
    tw_destroy(host, local);
    step();
    expect_trace("update");
    tw_remove(host, local, Slot);
    submit();
    ck_assert(!tw_exists(host, local));
}
END_TEST

static void draw_in_job(tw_context *tw, const tw_batch *batch)
{
    tw_random random = tw_random_stream(tw);
    Value *values = tw_write(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        values[i].n = (int32_t)tw_random_below(&random, 1000000);
}

static void count_submission(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_edit(tw, tw_global(tw), Weather)->wind++;
}

static uint64_t checksum_after_jobs(size_t locals)
{
    reopen_world(TW_DESC(tw_world_desc, .threads = 4));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "draw", .run = draw_in_job,
                                     .phase = TW_UPDATE, .query = "mut Value", .flags = TW_PARALLEL,
                                     .job_rows = 8));
    start();
    tw_subscribe(host, TW_SUBMISSION_STARTED, count_submission);
    tw_subscribe(host, TW_SUBMISSION_COMPLETED, count_submission);
    tw_spawn_many(host, 100, NULL, tw_default(Value));
    for (int i = 0; i < 3; i++) {
        tw_spawn_many(host, locals, NULL, tw_default(Value), tw_default(tw_local));
        step();
    }
    return tw_checksum(host);
}

START_TEST(jobs_and_submission_events_do_not_depend_on_them)
{
    ck_assert_uint_eq(checksum_after_jobs(0), checksum_after_jobs(77));
}
END_TEST

TCase *sight_cases(void)
{
    TCase *cases = world_case("sight");

    tcase_add_test(cases, only_systems_outside_the_simulation_see_them);
    tcase_add_test(cases, no_call_shows_them_to_the_simulation);
    tcase_add_loop_test(cases, a_strict_frame_may_change_them, 0, 4);
    tcase_add_loop_test(cases, a_strict_frame_may_change_nothing_else, 0, 5);
    tcase_add_loop_test(cases, their_observer_may_change_nothing_else, 0, 5);
    tcase_add_test(cases, only_an_observer_that_names_the_tag_hears_of_them);
    tcase_add_test(cases, the_simulation_has_one_until_it_is_submitted);
    tcase_add_loop_test(cases, what_cannot_work_is_refused, 0, 7);
    tcase_add_test(cases, they_die_with_a_parent_of_either_kind);
    tcase_add_loop_test(cases, their_links_have_policies_but_no_lookup_finds_them, 0, 2);
    tcase_add_test(cases, their_values_can_be_watched);
    tcase_add_test(cases, they_can_have_sparse_components);
    tcase_add_test(cases, their_tombstones_stay_local);
    tcase_add_test(cases, jobs_and_submission_events_do_not_depend_on_them);
    return cases;
}
