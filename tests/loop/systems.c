/* Systems: their order, their options and the limits of their phases. */
#include "fixture.h"

typedef struct {
    float x;
} Pose;

TW_TYPE(Pose, x);
TW_SIGNAL(Ping, "ping");

static void note_rows(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    note("%zu", batch->count);
}

static tw_status init_first(tw_context *tw)
{
    add_noting_system(tw, "b", TW_FIXED, NULL);
    add_noting_system(tw, "a", TW_FIXED, NULL);
    return TW_OK;
}

static tw_status init_second(tw_context *tw)
{
    add_noting_system(tw, "c", TW_FIXED, NULL);
    return TW_OK;
}

START_TEST(systems_run_in_load_and_registration_order)
{
    add_plugin("second", init_second, "first");
    add_plugin("first", init_first, NULL);
    start();
    step();
    assert_trace("b a c ");
}
END_TEST

START_TEST(only_the_system_that_states_a_constraint_moves)
{
    add_noting_system(host, "a", TW_FIXED, TW_DESC(tw_system_desc, .after = "c"));
    add_noting_system(host, "b", TW_FIXED, NULL);
    add_noting_system(host, "c", TW_FIXED, NULL);
    add_noting_system(host, "d", TW_FIXED, NULL);
    add_noting_system(host, "e", TW_FIXED, NULL);
    add_noting_system(host, "f", TW_FIXED, TW_DESC(tw_system_desc, .before = "host.d, ?no.such"));
    start();
    step();
    assert_trace("b c a f d e ");
}
END_TEST

START_TEST(every_problem_of_the_order_is_reported_at_once)
{
    add_noting_system(host, "a", TW_FIXED, TW_DESC(tw_system_desc, .after = "b"));
    add_noting_system(host, "b", TW_FIXED, TW_DESC(tw_system_desc, .after = "a"));
    add_noting_system(host, "hunt", TW_FIXED, TW_DESC(tw_system_desc, .before = "hunt"));
    add_noting_system(host, "eat", TW_FIXED, TW_DESC(tw_system_desc, .after = "hnut"));
    add_noting_system(host, "draw", TW_RENDER, TW_DESC(tw_system_desc, .before = "eat"));
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(logged, "cycle: \"host.b\" runs after \"host.a\" (plugin \"host\"), "
                            "\"host.a\" runs after \"host.b\"");
    assert_contains(logged, "cycle: \"host.hunt\" runs after \"host.hunt\"");
    assert_contains(logged, "unknown system \"hnut\" in `after` of \"host.eat\"; "
                            "did you mean \"host.hunt\"?");
    assert_contains(logged, "the render phase follows the fixed phase");
}
END_TEST

START_TEST(the_schedule_is_listed_in_the_order_of_a_tick)
{
    add_noting_system(host, "draw", TW_RENDER, TW_DESC(tw_system_desc, .after = "move"));
    add_noting_system(host, "move", TW_FIXED,
                      TW_DESC(tw_system_desc, .query = "Value", .every = 3, .flags = TW_DISABLED));
    add_noting_system(host, "keys", TW_INPUT, NULL);
    start();

    const tw_system_info *info = NULL;
    for (size_t i = 0; (info = tw_system_at(host, i)); i++)
        note("%s:%s:%s:%u:%u", tw_phase_name(info->phase), info->name,
             info->query ? info->query : "-", info->every, info->flags);
    assert_trace("input:host.keys:-:1:0 fixed:host.move:Value:3:2 render:host.draw:-:1:0 ");
}
END_TEST

START_TEST(a_bad_descriptor_fails_the_load_and_says_why)
{
    const struct {
        tw_system_desc desc;
        const char *why;
    } cases[] = {
        {{.name = "a b", .run = note_rows}, "its name"},
        {{.run = note_rows}, "its name"},
        {{.name = "a", .run = note_rows, .phase = (tw_phase)7}, "`phase`"},
        {{.name = "a", .run = note_rows, .flags = 64}, "`flags`"},
        {{.name = "a"}, "no function"},
        {{.name = "a", .run = note_rows, .flags = TW_PARALLEL}, "need a `query`"},
        {{.name = "a", .run = note_rows, .scratch = TW_TYPE_OF(Value)}, "need TW_PARALLEL"},
        {{.name = "a", .run = note_rows, .query = "Value,,"}, "host.a"},
        {{.name = "a", .run = note_rows, .required = "Valeu"}, "did you mean \"Value\""},
        {{.name = "taken", .run = note_rows}, "registered twice"},
    };
    tw_system_desc desc = cases[_i].desc;

    desc.size = sizeof desc;
    add_noting_system(host, "taken", TW_FIXED, NULL);
    tw_register_system(host, &desc);
    ck_assert_int_ne(tw_world_start(world), TW_OK);
    assert_contains(logged, cases[_i].why);
}
END_TEST

START_TEST(a_system_cannot_be_registered_after_init)
{
    start();
    ck_assert_int_eq(tw_system(host, "late", TW_FIXED, NULL, note_rows), TW_MISUSE);
}
END_TEST

START_TEST(a_system_can_be_switched_off_and_on)
{
    add_noting_system(host, "a", TW_FIXED, NULL);
    add_noting_system(host, "hunt", TW_FIXED, TW_DESC(tw_system_desc, .flags = TW_DISABLED));
    start();
    step();
    assert_trace("a ");
    assert_ok(tw_enable_system(host, "a", false));
    assert_ok(tw_enable_system(host, "host.hunt", true));
    ck_assert(tw_system_enabled(host, "hunt") && !tw_system_enabled(host, "a"));
    ck_assert_int_eq(tw_enable_system(host, "hnut", true), TW_BAD_INPUT);
    assert_contains(tw_error(host), "did you mean \"host.hunt\"");
    step();
    assert_trace("hunt ");
}
END_TEST

START_TEST(a_system_without_a_query_runs_once_a_phase)
{
    tw_system(host, "once", TW_FIXED, NULL, note_rows);
    tw_system(host, "batches", TW_FIXED, "Value", note_rows);
    start();
    step();
    assert_trace("0 ");
    spawn_value(1);
    spawn_value(2);
    tw_add_tag(host, spawn_value(3), Marked);
    step();
    assert_trace("0 1 2 ");
}
END_TEST

START_TEST(a_system_waits_for_its_required_query)
{
    add_noting_system(host, "a", TW_FIXED, TW_DESC(tw_system_desc, .required = "Marked"));
    start();
    const tw_entity entity = spawn_value(1);
    step();
    assert_trace("");
    tw_add_tag(host, entity, Marked);
    step();
    assert_trace("a ");
}
END_TEST

static void note_step_and_dt(tw_context *tw, const tw_batch *batch)
{
    note("%d:%g", (int)tw_step_number(tw), (double)batch->dt * 64);
}

START_TEST(every_runs_a_system_with_the_time_of_all_its_steps)
{
    tw_register_system(host,
                       TW_DESC(tw_system_desc, .name = "a", .run = note_step_and_dt, .every = 4));
    start();
    for (int i = 0; i < 10; i++)
        step();
    assert_trace("3:4 7:4 ");
}
END_TEST

static void spawn_one(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    spawn_value(1);
}

START_TEST(submit_after_shows_changes_to_the_next_system)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "spawn", .run = spawn_one,
                                     .flags = _i ? TW_SUBMIT_AFTER : 0));
    tw_system(host, "count", TW_FIXED, "Value", note_rows);
    start();
    step();
    ck_assert_str_eq(trace, _i ? "1 " : "");
}
END_TEST

static void note_cause(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    note("%s:%zu:%d", (const char *)batch->data, batch->count, (int)batch->cause);
}

START_TEST(a_system_has_its_own_handlers_and_begin_and_end)
{
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "a", .query = "changed Value",
                                     .run = note_rows, .data = (void *)"x", .begin = note_cause,
                                     .end = note_cause, .on_added = note_cause,
                                     .on_removed = note_cause));
    start();
    const tw_entity entity = spawn_value(1);
    step();
    assert_trace("x:1:1 x:0:0 1 x:0:0 ");
    tw_destroy(host, entity);
    step();
    assert_trace("x:1:3 x:0:0 x:0:0 ");
    assert_ok(tw_world_shutdown(world));
    ck_assert_str_eq(logged, "");
}
END_TEST

static void increment(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    tw_write(batch, Value)[0].n++;
}

START_TEST(changed_matches_what_others_wrote_since_the_last_run)
{
    add_noting_system(host, "before", TW_FIXED, TW_DESC(tw_system_desc, .query = "changed Value"));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "write", .query = "mut Value",
                                     .run = increment, .every = 3));
    add_noting_system(host, "after", TW_FIXED, TW_DESC(tw_system_desc, .query = "changed Value"));
    start();
    const tw_entity entity = spawn_value(1);
    static const char *const expected[] = {"before after ", "", "after ", "before "};
    for (size_t i = 0; i < 4; i++) {
        step();
        assert_trace(expected[i]);
    }
    tw_edit(host, entity, Value)->n = 0;
    step();
    assert_trace("before after ");
}
END_TEST

static void submit(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    spawn_value(1);
    tw_submit(tw);
    note("%zu", tw_entity_count(tw));
}

START_TEST(a_system_may_submit_only_outside_its_batches)
{
    tw_system(host, "alone", TW_FIXED, NULL, submit);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "rows", .query = "Value",
                                     .begin = submit, .run = submit));
    start();
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_trace("1 2 2 ");
    assert_contains(tw_error(host), "system \"host.rows\": tw_submit");
}
END_TEST

enum deed { SPAWN, WRITE, WRITE_TRANSIENT, POST, EMIT, QUEUE_INPUT, CONTROL_CLOCK, DEED_COUNT };

static void do_deed(tw_context *tw, const tw_batch *batch)
{
    const enum deed deed = *(const enum deed *)batch->data;

    if (deed == SPAWN)
        tw_spawn(tw);
    else if (deed == WRITE)
        tw_write(batch, Value)->n++;
    else if (deed == WRITE_TRANSIENT)
        tw_write(batch, Pose)->x++;
    else if (deed == POST)
        tw_post(tw, Ping, NULL);
    else if (deed == EMIT)
        tw_emit(tw, Ping, NULL);
    else if (deed == QUEUE_INPUT)
        tw_input(tw, batch->entities[0], Value, NULL);
    else
        tw_pause(tw, true);
}

/* Traces a letter per deed: y if a system of that phase may do it, n if that is misuse. */
static void try_deeds(tw_phase phase, uint32_t flags, const char *why)
{
    char outcomes[DEED_COUNT + 1] = "";

    for (enum deed deed = 0; deed < DEED_COUNT; deed++) {
        make_world(TW_DESC(tw_world_desc, .flags = flags));
        tw_component_with(host, Pose, TW_TRANSIENT);
        tw_event(host, Ping);
        tw_register_system(host, TW_DESC(tw_system_desc, .name = "a", .phase = phase, .data = &deed,
                                         .query = "mut Value, mut Pose", .run = do_deed));
        start();
        tw_spawn_with(host, tw_default(Value), tw_default(Pose));
        outcomes[deed] = tw_world_step(world) == TW_OK ? 'y' : 'n';
        if (outcomes[deed] == 'n')
            assert_contains(tw_error(host), why);
    }
    note("%s", outcomes);
}

START_TEST(input_systems_only_queue_inputs_and_control_the_clock)
{
    try_deeds(TW_INPUT, 0, "an input system");
    assert_trace("nnnnnyy ");
}
END_TEST

START_TEST(render_systems_write_only_transient_components)
{
    try_deeds(TW_RENDER, 0, "a render system");
    assert_trace("nnynnyy ");
}
END_TEST

START_TEST(update_and_late_systems_may_do_anything_unless_strict)
{
    try_deeds(_i ? TW_LATE : TW_UPDATE, 0, "");
    assert_trace("yyyyyyy ");
    try_deeds(_i ? TW_LATE : TW_UPDATE, TW_STRICT, "frame times");
    assert_trace("nnynnyy ");
    try_deeds(TW_FIXED, TW_STRICT, "");
    assert_trace("yyyyyyy ");
}
END_TEST

static void spawn_from_handler(tw_context *tw, const tw_events *events TW_UNUSED)
{
    tw_spawn(tw);
}

START_TEST(strict_also_binds_handlers_of_the_variable_update)
{
    make_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    tw_subscribe(host, TW_VARIABLE_UPDATE_STARTED, spawn_from_handler);
    start();
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
}
END_TEST

static void clean_up(tw_context *tw, const tw_batch *batch)
{
    note(tw_is_last_run(tw) ? "last" : "usual");
    tw_remove_many(tw, batch->entities, batch->count, Pose);
}

START_TEST(systems_that_name_destroyed_get_a_last_run_and_can_tell)
{
    tw_component_with(host, Pose, TW_CLEANUP);
    add_noting_system(host, "other", TW_FIXED, TW_DESC(tw_system_desc, .every = 2));
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "clean", .query = "Pose, Destroyed",
                                     .run = clean_up, .every = 2));
    start();
    tw_spawn_with(host, tw_default(Pose));
    const tw_entity entity = tw_spawn_with(host, tw_default(Pose));
    step();
    tw_destroy(host, entity);
    step();
    assert_ok(tw_world_shutdown(world));
    assert_trace("other usual last ");
    ck_assert_str_eq(logged, "");
}
END_TEST

static tw_status init_failing(tw_context *tw)
{
    tw_event(tw, Ping);
    add_noting_system(tw, "a", TW_FIXED, NULL);
    return tw_fail(tw, "no luck");
}

START_TEST(a_failed_init_leaves_no_system_or_event)
{
    add_plugin("failing", init_failing, NULL);
    ck_assert_int_ne(tw_world_start(world), TW_OK);
    ck_assert(!tw_system_enabled(host, "failing.a"));
    ck_assert_ptr_null(tw_event_by_name(host, "ping"));
}
END_TEST

void add_system_cases(Suite *suite)
{
    TCase *tests = add_case(suite, "systems");

    tcase_add_test(tests, systems_run_in_load_and_registration_order);
    tcase_add_test(tests, only_the_system_that_states_a_constraint_moves);
    tcase_add_test(tests, every_problem_of_the_order_is_reported_at_once);
    tcase_add_test(tests, the_schedule_is_listed_in_the_order_of_a_tick);
    tcase_add_loop_test(tests, a_bad_descriptor_fails_the_load_and_says_why, 0, 10);
    tcase_add_test(tests, a_system_cannot_be_registered_after_init);
    tcase_add_test(tests, a_system_can_be_switched_off_and_on);
    tcase_add_test(tests, a_system_without_a_query_runs_once_a_phase);
    tcase_add_test(tests, a_system_waits_for_its_required_query);
    tcase_add_test(tests, every_runs_a_system_with_the_time_of_all_its_steps);
    tcase_add_loop_test(tests, submit_after_shows_changes_to_the_next_system, 0, 2);
    tcase_add_test(tests, a_system_has_its_own_handlers_and_begin_and_end);
    tcase_add_test(tests, changed_matches_what_others_wrote_since_the_last_run);
    tcase_add_test(tests, a_system_may_submit_only_outside_its_batches);
    tcase_add_test(tests, input_systems_only_queue_inputs_and_control_the_clock);
    tcase_add_test(tests, render_systems_write_only_transient_components);
    tcase_add_loop_test(tests, update_and_late_systems_may_do_anything_unless_strict, 0, 2);
    tcase_add_test(tests, strict_also_binds_handlers_of_the_variable_update);
    tcase_add_test(tests, systems_that_name_destroyed_get_a_last_run_and_can_tell);
    tcase_add_test(tests, a_failed_init_leaves_no_system_or_event);
}
