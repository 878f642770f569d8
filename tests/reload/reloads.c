/* Reloads through the API. The plugin is linked in, and its setting "build" picks what it does. */
#include "reload/harness.h"

#include <pthread.h>
#include <tickwell/snapshots.h>

typedef struct {
    int32_t count;
} Small;
typedef struct {
    double added;
    int64_t count;
} Large;
typedef struct {
    int32_t number;
} Owned;
typedef struct {
    int32_t listed;
    int32_t unlisted;
    tw_subscription subscriptions;
    tw_subscription monitor;
} State;

TW_TYPE(Small, count);
TW_TYPE(Large, added, count);
TW_TYPE(Owned, number);
TW_TYPE(State, listed);
TW_TAG(Shared);

static tw_context *plugin;
static tw_type body; /* Small or Large, under one name */
static int64_t refuse_builds_below;

static void say_added(tw_context *tw, const tw_batch *batch)
{
    say(tw, "added %zu", batch->count);
}

static void say_exits(tw_context *tw, const tw_batch *batch)
{
    say(tw, "exits %zu", batch->count);
}

static void say_released(tw_context *tw, void *value)
{
    say(tw, "released %d", ((const Owned *)value)->number);
}

static void say_ready(tw_context *tw, const tw_events *events)
{
    if (tw_payload(events, tw_ready)->reason == TW_READY_RELOADED)
        say(tw, "ready with %zu", tw_entity_count(tw));
}

static tw_status init(tw_context *tw)
{
    State *state = tw_state(tw, State);
    const int64_t build = tw_config_integer(tw, "build", 1);
    const uint32_t flags = (uint32_t)tw_config_integer(tw, "flags", 0);

    plugin = tw;
    body = build == 2 ? *TW_TYPE_OF(Large) : *TW_TYPE_OF(Small);
    body.name = "Body";
    tw_register_type(tw, &body, flags);
    tw_register_event_type(tw, &body);
    tw_component_with(tw, Shared, flags);
    if (build != 3)
        tw_tag(tw, "Extra");
    tw_register_component(
        tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Owned), .release = say_released));
    state->subscriptions = tw_group(tw);
    state->monitor = tw_gather(tw, state->subscriptions, tw_monitor(tw, "Body"));
    tw_gather(tw, state->subscriptions, tw_observe(tw, TW_ADDED, "Shared", say_added));
    tw_gather(tw, state->subscriptions, tw_subscribe(tw, TW_READY, say_ready));
    if (tw_config_boolean(tw, "fail", false) || build < refuse_builds_below)
        return tw_fail(tw, "no good");
    return TW_OK;
}

static void shutdown(tw_context *tw)
{
    tw_dispose(tw, tw_state(tw, State)->subscriptions);
}

static void open_reloadable(void)
{
    open_world("reload = yes");
    refuse_builds_below = 0;
    ADD_PLUGIN(.name = "p", .state = TW_TYPE_OF(State), .init = init, .shutdown = shutdown);
}

static tw_entity spawn_body(int32_t count)
{
    return tw_spawn_with(host, {&body, &(Small){count}});
}

static tw_status reload_with(const char *key, const char *value)
{
    tw_test_forget(test);
    tw_test_set(test, "p", key, value);
    return tw_world_reload(world, NULL);
}

START_TEST(handles_names_parents_and_listed_state_stay_and_unlisted_state_is_zero)
{
    tw_test_start(test);
    const tw_entity gone = spawn_body(1);
    const tw_entity parent = spawn_body(2);
    const tw_entity child = spawn_body(3);

    tw_destroy(host, gone);
    tw_set_parent(host, child, parent);
    tw_set_name(host, child, "child");
    tw_state(plugin, State)->listed = tw_state(plugin, State)->unlisted = 9;
    tw_test_step(test, 1);

    const uint64_t checksum = tw_checksum(host);
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    assert_log("host: reloaded plugin \"p\"\np: ready with 2\n");
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert(!tw_exists(host, gone));
    ck_assert(tw_same(tw_parent(host, tw_find(host, "child")), parent));
    ck_assert_int_eq(tw_state(plugin, State)->listed, 9);
    ck_assert_int_eq(tw_state(plugin, State)->unlisted, 0);
}

START_TEST(ids_archetypes_and_queued_commands_survive_a_new_layout)
{
    tw_test_start(test);
    const tw_entity settled = spawn_body(5);
    tw_submit(host);
    const tw_entity queued = spawn_body(6);
    const tw_id id = tw_find_id(host, "Body");
    const tw_archetype *archetype = tw_archetype_of(host, settled);
    const tw_query *query = tw_query_new(host, "Body");

    ck_assert_int_eq(reload_with("build", "2"), TW_OK);
    ck_assert_uint_eq(tw_find_id(host, "Body"), id);
    ck_assert_ptr_eq(tw_archetype_of(host, settled), archetype);
    ck_assert_uint_eq(tw_count(host, query), 1);
    tw_test_step(test, 1);
    ck_assert_uint_eq(tw_count(host, query), 2);
    ck_assert_int_eq(((const Large *)tw_get_type(host, settled, &body))->count, 5);
    ck_assert_int_eq(((const Large *)tw_get_type(host, queued, &body))->count, 6);
}

static const Large *instantiate_large(void)
{
    return tw_get_type(host, tw_instantiate(host, "heavy"), &body);
}

START_TEST(a_value_that_a_prefab_would_lose_refuses_the_reload)
{
    static const char scene[] = "{\"prefabs\": {\"heavy\": {\"components\": "
                                "{\"Body\": {\"count\": 5000000000}}}}, \"entities\": {}}";

    tw_test_set(test, "p", "build", "2");
    tw_test_start(test);
    ck_assert_int_eq(tw_load_scene_text(host, "scene", scene, strlen(scene), NULL), TW_OK);
    ck_assert_int_eq(reload_with("build", "1"), TW_BAD_INPUT);
    assert_contains(tw_error(host), "prefab \"heavy\"");
    ck_assert_int_eq(instantiate_large()->count, 5000000000);
}

START_TEST(a_prefab_that_was_used_takes_the_new_layout)
{
    static const char scene[] = "{\"prefabs\": {\"heavy\": {\"components\": "
                                "{\"Body\": {\"count\": 5}}}}, \"entities\": {}}";

    tw_test_start(test);
    ck_assert_int_eq(tw_load_scene_text(host, "scene", scene, strlen(scene), NULL), TW_OK);
    tw_instantiate(host, "heavy");
    ck_assert_int_eq(reload_with("build", "2"), TW_OK);
    ck_assert_int_eq(instantiate_large()->count, 5);
}

static void say_payload(tw_context *tw, const tw_events *events)
{
    char text[64];

    tw_format_value(events->type, events->payloads, text, sizeof text);
    say(tw, "%s", text);
}

START_TEST(a_pending_post_migrates_unless_its_value_would_be_lost)
{
    tw_test_start(test);
    tw_subscribe(host, "Body", say_payload);
    tw_post_type(host, tw_null(), &body, &(Small){7}, NULL);
    ck_assert_int_eq(reload_with("build", "2"), TW_OK);
    tw_post_type(host, tw_null(), &body, &(Large){.count = 5000000000}, NULL);
    ck_assert_int_eq(reload_with("build", "1"), TW_BAD_INPUT);
    assert_contains(tw_error(host), "a pending \"Body\" would lose data");
    tw_test_forget(test);
    tw_test_step(test, 1);
    assert_logged("\"count\": 7}");
    assert_logged("\"count\": 5000000000}");
}

static void say_counts(tw_context *tw, const tw_batch *batch)
{
    const Large *bodies = tw_read_type(batch, &body);

    for (size_t i = 0; i < batch->count; i++)
        say(tw, "count %d", (int)bodies[i].count);
}

START_TEST(a_monitor_keeps_what_was_pending_and_hears_of_nothing_twice)
{
    tw_test_start(test);
    const tw_entity first = spawn_body(1);
    spawn_body(2);
    tw_submit(host);
    tw_drain(plugin, tw_state(plugin, State)->monitor, NULL, NULL, NULL);
    tw_destroy(host, first);
    spawn_body(3);
    tw_submit(host);

    ck_assert_int_eq(reload_with("build", "2"), TW_OK);
    tw_test_step(test, 1);
    tw_test_forget(test);
    tw_drain(plugin, tw_state(plugin, State)->monitor, say_exits, say_counts, NULL);
    assert_log("p: exits 1\np: count 3\n");
}

static tw_status init_later(tw_context *tw)
{
    tw_component(tw, Shared);
    tw_observe(tw, TW_ADDED, "Shared", say_added);
    return TW_OK;
}

START_TEST(a_reloaded_plugin_keeps_its_place_among_observers)
{
    ADD_PLUGIN(.name = "later", .init = init_later);
    tw_test_start(test);
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    tw_test_forget(test);
    tw_spawn_with(host, tw_default(Shared));
    tw_submit(host);
    assert_log("p: added 1\nlater: added 1\n");
}

START_TEST(components_can_become_enableable_and_stop_being_so)
{
    ADD_PLUGIN(.name = "later", .init = init_later);
    tw_test_start(test);
    const tw_entity entity = spawn_body(4);
    tw_add_tag(host, entity, Shared);
    tw_submit(host);

    ck_assert_int_eq(reload_with("flags", "2"), TW_OK);
    ck_assert(tw_enabled(host, entity, Shared) && tw_enable(host, entity, Shared, false));
    ck_assert_uint_eq(tw_find_all(host, "Body, Shared", NULL, 0), 0);
    ck_assert(tw_enable(host, entity, Shared, true));
    ck_assert_int_eq(reload_with("flags", "0"), TW_OK);
    ck_assert_uint_eq(tw_component_flags_of(host, tw_find_id(host, "Shared")), 0);
    ck_assert_uint_eq(tw_find_all(host, "Body, Shared", NULL, 0), 1);
    ck_assert_int_eq(((const Small *)tw_get_type(host, entity, &body))->count, 4);
}

static void say_first_count(tw_context *tw, const tw_batch *batch)
{
    const Small *bodies = tw_read_type(batch, &body);

    say(tw, "%zu from %d", batch->count, bodies ? bodies[0].count : -1);
}

static tw_status init_reader(tw_context *tw)
{
    return tw_system(tw, "read", TW_FIXED, "?Body, Shared", say_first_count);
}

START_TEST(a_system_that_stays_gets_the_right_rows_as_switches_go_and_come)
{
    ADD_PLUGIN(.name = "reader", .init = init_reader);
    tw_test_set(test, "p", "flags", "2");
    tw_test_start(test);
    tw_spawn_with(host, {&body, &(Small){1}}, tw_default(Shared));
    const tw_entity last = tw_spawn_with(host, {&body, &(Small){2}}, tw_default(Shared));
    tw_submit(host);
    tw_enable_type(host, last, &body, false);
    tw_test_forget(test);
    tw_test_step(test, 1);
    assert_log("reader: 1 from 1\nreader: 1 from -1\n");

    tw_enable_type(host, last, &body, true);
    tw_test_set(test, "p", "flags", "0");
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    tw_test_forget(test);
    tw_test_step(test, 1);
    assert_log("reader: 2 from 1\n");

    tw_test_set(test, "p", "flags", "2");
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    tw_enable_type(host, last, &body, false);
    tw_test_forget(test);
    tw_test_step(test, 1);
    assert_log("reader: 1 from 1\nreader: 1 from -1\n");
}

START_TEST(a_descriptor_of_the_old_layout_is_refused_though_it_was_read_before)
{
    tw_test_start(test);
    const tw_type old = body;
    const tw_entity entity = spawn_body(4);
    tw_submit(host);
    ck_assert_int_eq(((const Small *)tw_get_type(host, entity, &old))->count, 4);

    ck_assert_int_eq(reload_with("build", "2"), TW_OK);
    ck_assert_int_eq(((const Large *)tw_get_type(host, entity, &body))->count, 4);
    tw_get_type(host, entity, &old);
    ck_assert(!tw_running(host));
    assert_contains(tw_error(host), "tw_get");
}

START_TEST(a_new_singleton_is_added)
{
    tw_test_start(test);
    ck_assert_int_eq(reload_with("flags", "16"), TW_OK);
    ck_assert(tw_has(host, tw_global(host), Shared));
}

START_TEST(a_failed_init_takes_back_its_layouts_flags_and_settings)
{
    ADD_PLUGIN(.name = "later", .init = init_later);
    tw_test_start(test);
    const tw_entity entity = spawn_body(4);
    tw_add(host, entity, Owned, &(Owned){8});
    tw_test_step(test, 1);
    const uint64_t checksum = tw_checksum(host);

    tw_test_set(test, "p", "build", "2");
    tw_test_set(test, "p", "flags", "3");
    ck_assert_int_eq(reload_with("fail", "yes"), TW_BAD_INPUT);
    assert_contains(tw_error(host), "no good");
    assert_logged("p: ready with 1\n");
    assert_not_logged("released");
    ck_assert_uint_eq(tw_checksum(host), checksum);
    ck_assert_uint_eq(tw_component_flags_of(host, tw_find_id(host, "Shared")), 0);
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    ck_assert_uint_eq(body.bytes, sizeof(Small));
    tw_test_forget(test);
    ck_assert_int_eq(tw_world_shutdown(world), TW_OK);
    assert_logged("p: released 8\n");
}

START_TEST(a_component_that_has_gone_is_dropped_unless_a_query_still_names_it)
{
    tw_test_start(test);
    const tw_entity entity = spawn_body(4);
    tw_add_type(host, entity, tw_type_by_name(host, "Extra"), NULL, NULL);
    tw_submit(host);
    tw_query *query = tw_query_new(host, "Extra");

    ck_assert_int_eq(reload_with("build", "3"), TW_BAD_INPUT);
    assert_logged("no plugin registers \"Extra\"");
    ck_assert_uint_eq(tw_count(host, query), 1);
    tw_query_free(host, query);
    ck_assert_int_eq(reload_with("build", "3"), TW_OK);
    assert_logged("Extra");
    ck_assert_uint_eq(tw_archetype_ids(tw_archetype_of(host, entity), NULL, 0), 1);
}

START_TEST(the_run_fails_if_the_old_code_cannot_start_again)
{
    tw_test_start(test);
    refuse_builds_below = 9;
    ck_assert_int_eq(reload_with("build", "2"), TW_FAILED);
    assert_logged("the old code could not start again either");
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
}

static void ask_for_reload(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_OK);
    say(tw, "asked");
}

START_TEST(a_reload_that_is_asked_for_in_a_tick_waits_for_its_end)
{
    tw_system(host, "ask", TW_FIXED, NULL, ask_for_reload);
    tw_test_start(test);
    tw_test_step(test, 1);
    assert_log("host: asked\nhost: reloaded plugin \"p\"\np: ready with 0\n");
}

START_TEST(reloads_that_cannot_be_are_refused_and_the_run_goes_on)
{
    ck_assert_int_eq(tw_world_reload(world, "p"), TW_BAD_INPUT);
    tw_test_start(test);
    ck_assert_int_eq(tw_world_reload(world, "p, q"), TW_BAD_INPUT);
    assert_logged("there is no plugin \"q\"");
    tw_test_step(test, 1);

    close_world();
    open_world("");
    ck_assert_int_eq(tw_request_reload(tw_test_start(test), NULL), TW_BAD_INPUT);
    assert_contains(tw_error(host), "TW_RELOADABLE");
    tw_test_step(test, 1);
}

static void *queue_input(void *number)
{
    tw_input_event_type(host, tw_null(), TW_TYPE_OF(Small), number);
    return NULL;
}

static void queue_from_a_thread(tw_context *tw TW_UNUSED)
{
    Small second = {2};
    pthread_t thread;

    ck_assert_int_eq(pthread_create(&thread, NULL, queue_input, &second), 0);
    pthread_join(thread, NULL);
}

static void say_input(tw_context *tw, const tw_events *events)
{
    say(tw, "input %d", tw_payload(events, Small)->count);
}

START_TEST(inputs_from_before_and_during_a_reload_are_each_applied_once)
{
    ADD_PLUGIN(.name = "slow", .shutdown = queue_from_a_thread);
    tw_on(host, Small, say_input);
    tw_test_start(test);
    queue_input(&(Small){1});
    ck_assert_int_eq(tw_world_reload(world, "slow"), TW_OK);
    tw_test_forget(test);
    tw_test_step(test, 2);
    assert_log("host: input 1\nhost: input 2\n");
}

START_TEST(handing_over_outside_a_reload_is_misuse)
{
    size_t bytes = 1;

    tw_test_start(test);
    ck_assert(!tw_is_reloading(plugin) && !tw_take_over(plugin, &bytes) && !bytes);
    ck_assert_int_eq(tw_hand_over(plugin, &bytes, sizeof bytes), TW_MISUSE);
}

TCase *reload_case(void)
{
    TCase *tests = world_case("reload", open_reloadable);

    tcase_add_test(tests, handles_names_parents_and_listed_state_stay_and_unlisted_state_is_zero);
    tcase_add_test(tests, ids_archetypes_and_queued_commands_survive_a_new_layout);
    tcase_add_test(tests, a_prefab_that_was_used_takes_the_new_layout);
    tcase_add_test(tests, a_value_that_a_prefab_would_lose_refuses_the_reload);
    tcase_add_test(tests, a_pending_post_migrates_unless_its_value_would_be_lost);
    tcase_add_test(tests, a_monitor_keeps_what_was_pending_and_hears_of_nothing_twice);
    tcase_add_test(tests, a_reloaded_plugin_keeps_its_place_among_observers);
    tcase_add_test(tests, components_can_become_enableable_and_stop_being_so);
    tcase_add_test(tests, a_system_that_stays_gets_the_right_rows_as_switches_go_and_come);
    tcase_add_test(tests, a_descriptor_of_the_old_layout_is_refused_though_it_was_read_before);
    tcase_add_test(tests, a_new_singleton_is_added);
    tcase_add_test(tests, a_failed_init_takes_back_its_layouts_flags_and_settings);
    tcase_add_test(tests, a_component_that_has_gone_is_dropped_unless_a_query_still_names_it);
    tcase_add_test(tests, the_run_fails_if_the_old_code_cannot_start_again);
    tcase_add_test(tests, a_reload_that_is_asked_for_in_a_tick_waits_for_its_end);
    tcase_add_test(tests, reloads_that_cannot_be_are_refused_and_the_run_goes_on);
    tcase_add_test(tests, inputs_from_before_and_during_a_reload_are_each_applied_once);
    tcase_add_test(tests, handing_over_outside_a_reload_is_misuse);
    return tests;
}
