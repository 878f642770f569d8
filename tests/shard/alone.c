/* The plugin `shard` on one rank, where all the rest of Tickwell works with it. */
#include "plugins/helpers.h"

#include <math.h>
#include <tickwell/plugins/shard.h>
#include <tickwell/plugins/spatial.h>

typedef struct {
    int32_t digit;
} Note;
TW_TYPE(Note, digit);
TW_TYPE_AS(Inbox, Note, digit);

typedef struct {
    tw_entity who;
} Chief;
TW_TYPE(Chief, who);

static tw_world *world;
static tw_context *tw;
static const tw_shard *shard;

static void append_digit(tw_context *context, const tw_events *events)
{
    Note *inbox = tw_edit(context, events->targets[0], Inbox);

    inbox->digit = inbox->digit * 10 + tw_payload(events, Note)->digit;
}

static void check_chief(tw_context *context, const tw_batch *batch TW_UNUSED)
{
    const tw_entity chief = tw_singleton(context, Chief)->who;

    ck_assert(tw_is_null(chief) || tw_alive(context, chief));
}

static void make_world(void)
{
    world = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_RELOADABLE));
    tw = tw_world_context(world);
    tw_world_add_plugin_folder(world, TEST_PLUGIN_DIR);
    tw_world_load_plugin(world, "spatial");
    tw_world_load_plugin(world, "shard");
    tw_world_set(world, "shard", "halo", "2");
    tw_component(tw, Inbox);
    tw_component_with(tw, Chief, TW_SINGLETON);
    tw_link(tw, Chief, who, TW_LINK_CLEAR);
    tw_system(tw, "check_chief", TW_FIXED, NULL, check_chief);
    tw_on(tw, Note, append_digit);
    start(world);
    shard = tw_use(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, tw_shard);
}

static tw_entity spawn(uint64_t id, float x)
{
    return tw_spawn_with(tw, tw_value(tw_stable_id, &(tw_stable_id){id}), tw_default(Inbox),
                         tw_value(Position, &(Position){x, 0}));
}

static void send(uint64_t from, tw_entity to, int32_t digit)
{
    tw_shard_send(tw, shard, (tw_stable_id){from}, to, Note, &(Note){digit});
}

static void send_four(tw_context *context TW_UNUSED, const tw_events *events)
{
    const tw_entity *reader = events->data, doomed = spawn(11, 0);

    send(30, *reader, 3);
    send(20, *reader, 1);
    send(20, doomed, 9);
    send(20, *reader, 2);
    tw_destroy(tw, doomed);
}

START_TEST(a_message_from_between_ticks_arrives_as_the_next_step_starts)
{
    make_world();

    const tw_entity reader = spawn(10, 0);
    send(20, reader, 7);
    step(world, 1);
    ck_assert_int_eq(tw_get(tw, reader, Inbox)->digit, 7);
    finish(world);
}
END_TEST

START_TEST(messages_arrive_by_sender_also_after_a_restore_or_a_reload)
{
    make_world();

    tw_entity reader = spawn(10, 0);
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    tw_register_subscriber(tw, TW_DESC(tw_subscriber_desc, .event = TW_INPUTS_APPLIED,
                                       .handler = send_four, .data = &reader, .flags = TW_ONCE));
    step(world, 1);
    ck_assert_int_eq(tw_get(tw, reader, Inbox)->digit, 0);
    tw_take_snapshot(tw, snapshot, 0);
    if (_i == 1) {
        step(world, 1);
        ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    } else if (_i == 2) {
        ck_assert_int_eq(tw_world_reload(world, "shard, spatial"), TW_OK);
    }
    step(world, 2);
    ck_assert_int_eq(tw_get(tw, reader, Inbox)->digit, 123);
    finish(world);
}
END_TEST

START_TEST(the_messages_of_one_sender_keep_their_order_across_a_reload_or_a_restore)
{
    make_world();

    const tw_entity reader = spawn(10, 0);
    tw_snapshot *snapshot = tw_snapshot_new(tw);
    step(world, 1);
    shard->summarize(tw, shard, &(tw_shard_summary){0});
    send(20, reader, 1);
    tw_take_snapshot(tw, snapshot, 0);
    ck_assert_int_eq(_i ? tw_world_reload(world, "shard, spatial")
                        : tw_restore_snapshot(tw, snapshot, 0),
                     TW_OK);
    shard = tw_use(tw, TW_SHARD_SERVICE, TW_SHARD_VERSION, tw_shard);
    send(20, reader, 2);
    step(world, 1);
    ck_assert_int_eq(tw_get(tw, reader, Inbox)->digit, 12);
    finish(world);
}
END_TEST

/* After nothing else, a summary, or a summary and a reload. */
START_TEST(a_link_that_dangles_between_steps_is_cleared_before_the_first_system)
{
    make_world();

    const tw_entity dead = spawn(10, 0);
    tw_destroy(tw, dead);
    step(world, 1);
    tw_edit_singleton(tw, Chief)->who = dead;
    if (_i > 0)
        ck_assert_int_eq(shard->summarize(tw, shard, &(tw_shard_summary){0}), TW_OK);
    if (_i > 1)
        ck_assert_int_eq(tw_world_reload(world, "shard, spatial"), TW_OK);
    step(world, 1);
    ck_assert(tw_is_null(tw_singleton(tw, Chief)->who));
    finish(world);
}
END_TEST

START_TEST(twins_without_ids_get_their_own_and_a_doubled_id_is_refused)
{
    make_world();

    const tw_entity one = tw_spawn_with(tw, tw_default(Position)),
                    twin = tw_spawn_with(tw, tw_default(Position));
    const tw_entity nowhere = tw_spawn(tw);
    step(world, 1);
    ck_assert_uint_ne(tw_get(tw, one, tw_stable_id)->value, tw_get(tw, twin, tw_stable_id)->value);
    ck_assert(tw_has(tw, nowhere, tw_everywhere) && !tw_has(tw, one, tw_everywhere));
    spawn(10, 0);
    spawn(10, 1);
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    assert_contains(tw_error(tw), "the same tw_stable_id");
    tw_world_free(world);
}
END_TEST

static void spawn_once_more(tw_context *context TW_UNUSED, const tw_events *events TW_UNUSED)
{
    spawn(10, 0);
}

START_TEST(an_id_that_is_given_again_after_a_hand_over_of_the_same_step_is_refused)
{
    make_world();
    spawn(10, 0);
    tw_subscribe(tw, TW_INPUTS_APPLIED, spawn_once_more);
    ck_assert_int_eq(tw_world_step(world), TW_FAILED);
    assert_contains(tw_error(tw), "the same tw_stable_id");
    tw_world_free(world);
}
END_TEST

START_TEST(each_kind_of_search_is_in_order_and_ends_at_the_halo)
{
    enum { CROWD = 300 };
    static spatial_point points[CROWD];
    tw_spatial_hit hit;

    make_world();

    const spatial_service *spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    const spatial_grid grid = spatial->open(tw, spatial, "", 1);
    for (int i = 0; i < CROWD; i++)
        spawn(1000 - i, i % 2 ? 1 : -1);
    step(world, 1);
    ck_assert_uint_eq(
        spatial->within(tw, spatial, grid, (spatial_circle){{0, 0}, 2}, points, CROWD), CROWD);
    for (int i = 0; i < CROWD; i++)
        ck_assert(tw_get(tw, points[i].entity, tw_stable_id)->value == 701U + i);
    ck_assert(
        tw_same(spatial->nearest(tw, spatial, grid, (spatial_circle){{0, 0}, 2}, tw_null())->entity,
                points[0].entity));
    ck_assert(
        spatial->sweep(tw, spatial, grid, (tw_spatial_path){{0, 0}, {1, 0}, 1}, NULL, &hit, 1));
    ck_assert(tw_same(hit.point.entity, points[0].entity) && tw_running(tw));
    if (_i == 0)
        spatial->nearest_k(tw, spatial, grid, (spatial_circle){{0, 0}, INFINITY}, NULL, &hit, 1);
    else if (_i == 1)
        spatial->in_box(tw, spatial, grid, (tw_spatial_box){{0, 0}, {1, 5}}, NULL, 0);
    else if (_i == 2)
        spatial->in_box(tw, spatial, grid, (tw_spatial_box){{-INFINITY, 0}, {INFINITY, 1}}, NULL,
                        0);
    else
        spatial->sweep(tw, spatial, grid, (tw_spatial_path){{0, 0}, {1.5F, 0}, 1}, NULL, &hit, 1);
    assert_contains(tw_error(tw), "past the halo");
    tw_world_free(world);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("alone");
    TCase *tests = tcase_create("alone");

    tcase_add_test(tests, a_message_from_between_ticks_arrives_as_the_next_step_starts);
    tcase_add_loop_test(tests, messages_arrive_by_sender_also_after_a_restore_or_a_reload, 0, 3);
    tcase_add_loop_test(tests, a_link_that_dangles_between_steps_is_cleared_before_the_first_system,
                        0, 3);
    tcase_add_loop_test(
        tests, the_messages_of_one_sender_keep_their_order_across_a_reload_or_a_restore, 0, 2);
    tcase_add_test(tests, twins_without_ids_get_their_own_and_a_doubled_id_is_refused);
    tcase_add_test(tests, an_id_that_is_given_again_after_a_hand_over_of_the_same_step_is_refused);
    tcase_add_loop_test(tests, each_kind_of_search_is_in_order_and_ends_at_the_halo, 0, 4);
    suite_add_tcase(suite, tests);
    return suite;
}
