/* The order of the start and of the shutdown, and what is left after a failure. */
#include "reload/harness.h"

typedef struct {
    int32_t number;
} Handle;
typedef struct {
    int32_t total;
} Tally;
static const Tally five = {5};

TW_TYPE(Handle, number);
TW_TYPE_DEFAULTS(Tally, five, total);
TW_TAG(Tidy);

static void open_plain(void)
{
    open_world("");
}

static tw_status say_init(tw_context *tw)
{
    say(tw, "init");
    return TW_OK;
}

static void say_shutdown(tw_context *tw)
{
    say(tw, "shutdown");
}

static void add_talker(const char *name, const char *needs)
{
    ADD_PLUGIN(.name = name, .init = say_init, .shutdown = say_shutdown, .needs = needs);
}

START_TEST(needs_come_first_and_shutdown_is_in_reverse)
{
    add_talker("a", "d, c");
    add_talker("b", NULL);
    add_talker("c", "d");
    add_talker("d", "");
    tw_test_start(test);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_log("d: init\nc: init\na: init\nb: init\n"
               "b: shutdown\na: shutdown\nc: shutdown\nd: shutdown\n");
}

START_TEST(missing_and_circular_needs_name_the_plugins)
{
    add_talker("fish", "moton");
    add_talker("motion", NULL);
    add_talker("a", "b");
    add_talker("b", "c");
    add_talker("c", "b");
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("plugin \"fish\" needs plugin \"moton\", which is not loaded; did you mean "
                  "\"motion\"?");
    assert_logged("in a circle: \"b\" needs \"c\" needs \"b\"");
    assert_not_logged("a: init");
    assert_not_logged("fish: init");
    ck_assert_int_eq(tw_world_step(world), TW_BAD_INPUT);
}

static void say_event(tw_context *tw, const tw_events *events)
{
    say(tw, "%s with %zu", events->type->name, tw_entity_count(tw));
}

static void say_removed(tw_context *tw, const tw_batch *batch)
{
    say(tw, "removed %s", batch->cause == TW_CAUSE_SHUTDOWN ? "at shutdown" : "early");
    ck_assert(tw_is_null(tw_spawn(tw)));
}

static void say_released(tw_context *tw, void *value)
{
    say(tw, "released %d", ((const Handle *)value)->number);
}

static void tidy_up(tw_context *tw, const tw_batch *batch)
{
    say(tw, "tidying %zu, last %d", batch->count, tw_is_last_run(tw));
    tw_remove(tw, batch->entities[0], Tidy);
}

static tw_status init_everything(tw_context *tw)
{
    tw_register_component(
        tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Handle), .release = say_released));
    tw_component_with(tw, Tidy, TW_CLEANUP);
    tw_add(tw, tw_global(tw), Handle, &(Handle){2});
    tw_spawn_with(tw, tw_value(Handle, &(Handle){1}));
    tw_spawn_with(tw, tw_default(Tidy));
    tw_spawn_with(tw, tw_default(Tidy));
    tw_observe(tw, TW_REMOVED, "Handle", say_removed);
    tw_subscribe(tw, TW_READY, say_event);
    tw_subscribe(tw, TW_STOPPING, say_event);
    tw_subscribe(tw, TW_SHUTDOWN, say_event);
    return tw_system(tw, "tidy", TW_FIXED, "Destroyed, Tidy", tidy_up);
}

#define LEFT "host: warning: plugin \"p\" left its "
#define ADVICE " subscribed; dispose it in shutdown\n"

START_TEST(shutdown_takes_its_steps_in_order)
{
    ADD_PLUGIN(.name = "p", .init = init_everything, .shutdown = say_shutdown);
    tw_test_start(test);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_log("p: frame.ready with 3\n"
               "p: frame.stopping with 3\n"
               "p: removed at shutdown\n"
               "p: released 1\n"
               "p: tidying 2, last 1\n"
               "host: warning: 1 tombstone left at shutdown with cleanup component \"Tidy\" of "
               "plugin \"p\"\n"
               "p: shutdown\n"
               "p: frame.shutdown with 0\n"
               "p: released 2\n" LEFT "observer of \"Handle\"" ADVICE LEFT
               "handler of \"frame.ready\"" ADVICE LEFT "handler of \"frame.stopping\"" ADVICE);
}

START_TEST(a_failed_run_is_shut_down_all_the_same_and_keeps_its_reason)
{
    ADD_PLUGIN(.name = "p", .init = init_everything, .shutdown = say_shutdown);
    tw_fail(tw_test_start(test), "the first reason");
    ck_assert_int_eq(tw_world_shutdown(world), TW_FAILED);
    assert_logged("p: frame.stopping with 3\np: removed at shutdown\n");
    assert_logged("p: shutdown\np: frame.shutdown with 0\np: released 2\n");
    assert_contains(tw_error(host), "the first reason");
}

START_TEST(a_check_fires_neither_ready_nor_stopping)
{
    ADD_PLUGIN(.name = "p", .init = init_everything, .shutdown = say_shutdown);
    ck_assert_int_eq(tw_world_check(world), TW_OK);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_not_logged("ready with");
    assert_not_logged("stopping with");
    assert_logged("p: shutdown\n");
}

START_TEST(a_world_that_never_started_calls_no_hook)
{
    add_talker("a", NULL);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_log("");
    ck_assert_int_eq(tw_world_start(world), TW_MISUSE);
}

START_TEST(a_world_starts_once_and_takes_no_plugin_after_that)
{
    add_talker("a", NULL);
    tw_test_start(test);
    ck_assert_int_eq(_i ? tw_world_start(world)
                        : tw_world_add_plugin(world, TW_DESC(tw_plugin_desc, .name = "b")),
                     TW_MISUSE);
}

static tw_status init_and_fail(tw_context *tw)
{
    init_everything(tw);
    return TW_FAILED;
}

static tw_status look_for_remains(tw_context *tw)
{
    say(tw, "Handle is %u", tw_find_id(tw, "Handle"));
    return TW_OK;
}

START_TEST(a_failed_init_leaves_nothing_and_gets_no_shutdown)
{
    ADD_PLUGIN(.name = "p", .init = init_and_fail, .shutdown = say_shutdown);
    add_talker("dependant", "p");
    ADD_PLUGIN(.name = "q", .init = look_for_remains, .shutdown = say_shutdown);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_contains(tw_error(host), "plugin \"p\": init failed");
    assert_logged("p: released 1\n");
    assert_logged("p: released 2\n");
    assert_logged("q: Handle is 0\n");
    assert_not_logged("dependant");
    tw_test_forget(test);
    ck_assert_int_eq(tw_world_shutdown(world), TW_BAD_INPUT);
    assert_log("q: shutdown\n");
}

START_TEST(bad_descriptors_are_refused_and_the_world_goes_on)
{
    const tw_plugin_desc *const bad[] = {
        NULL,
        &(tw_plugin_desc){.name = "sizeless"},
        TW_DESC(tw_plugin_desc, .name = NULL),
        TW_DESC(tw_plugin_desc, .name = "with.dot"),
        TW_DESC(tw_plugin_desc, .name = "host"),
        TW_DESC(tw_plugin_desc, .name = "A"),
        TW_DESC(tw_plugin_desc, .name = "later", .sdk_version = TW_SDK_VERSION + 1),
        TW_DESC(tw_plugin_desc, .name = "b", .state = &(tw_type){0}),
    };

    add_talker("a", NULL);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        ck_assert_int_eq(tw_world_add_plugin(world, bad[i]), TW_BAD_INPUT);
    ck_assert_int_eq(tw_world_load_plugin(world, "no_such_plugin"), TW_BAD_INPUT);
    assert_contains(tw_error(host), "not found");
    tw_test_start(test);
}

static tw_status use_state(tw_context *tw)
{
    const tw_type from_another_file = *TW_TYPE_OF(Tally);

    ck_assert_ptr_eq(tw_state_type(tw, &from_another_file), tw_state(tw, Tally));
    say(tw, "total %d", tw_state(tw, Tally)->total++);
    return TW_OK;
}

START_TEST(each_plugin_has_its_own_state_which_starts_as_the_defaults)
{
    ADD_PLUGIN(.name = "a", .state = TW_TYPE_OF(Tally), .init = use_state);
    ADD_PLUGIN(.name = "b", .state = TW_TYPE_OF(Tally), .init = use_state);
    tw_test_start(test);
    assert_log("a: total 5\nb: total 5\n");
}

static tw_status use_wrong_state(tw_context *tw)
{
    ck_assert_int_eq(tw_state(tw, Handle)->number, 0);
    return TW_OK;
}

START_TEST(asking_for_another_type_as_state_is_misuse)
{
    ADD_PLUGIN(.name = "a", .state = _i ? TW_TYPE_OF(Tally) : NULL, .init = use_wrong_state);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged(_i ? "tw_state: the state of \"a\" is \"Tally\", not \"Handle\"" : "has none");
}

static void shut_down_inside(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    ck_assert_int_eq(tw_world_shutdown(world), TW_MISUSE);
}

START_TEST(shutting_down_from_a_callback_is_misuse)
{
    tw_system(host, "end", TW_FIXED, NULL, shut_down_inside);
    tw_test_start(test);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
}

TCase *startup_case(void)
{
    TCase *tests = world_case("startup", open_plain);

    tcase_add_test(tests, needs_come_first_and_shutdown_is_in_reverse);
    tcase_add_test(tests, missing_and_circular_needs_name_the_plugins);
    tcase_add_test(tests, shutdown_takes_its_steps_in_order);
    tcase_add_test(tests, a_failed_run_is_shut_down_all_the_same_and_keeps_its_reason);
    tcase_add_test(tests, a_check_fires_neither_ready_nor_stopping);
    tcase_add_test(tests, a_world_that_never_started_calls_no_hook);
    tcase_add_loop_test(tests, a_world_starts_once_and_takes_no_plugin_after_that, 0, 2);
    tcase_add_test(tests, a_failed_init_leaves_nothing_and_gets_no_shutdown);
    tcase_add_test(tests, bad_descriptors_are_refused_and_the_world_goes_on);
    tcase_add_test(tests, each_plugin_has_its_own_state_which_starts_as_the_defaults);
    tcase_add_loop_test(tests, asking_for_another_type_as_state_is_misuse, 0, 2);
    tcase_add_test(tests, shutting_down_from_a_callback_is_misuse);
    return tests;
}
