/* Many handlers, systems, scenes and the like, which come and go at random. Each test holds the
 * host's indexed structures to a plain array that is searched from end to end. */
#include "fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CROWD = 400, NAME_SIZE = 32 };

typedef struct {
    int32_t n;
} Ping;

TW_TYPE(Ping, n);

static int ids[CROWD];
static int seen[4 * CROWD];
static int seen_count;

static int below(int limit)
{
    static uint64_t state = 1;

    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (int)((state >> 33) % (uint64_t)limit);
}

static int *id(int number)
{
    ids[number] = number;
    return &ids[number];
}

static void see(int number)
{
    ck_assert_int_lt(seen_count, sizeof seen / sizeof *seen);
    seen[seen_count++] = number;
}

static void see_event(tw_context *tw TW_UNUSED, const tw_events *events)
{
    see(*(const int *)events->data);
}

static void see_batch(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    see(*(const int *)batch->data);
}

static void assert_seen(const int *expected, int count)
{
    ck_assert_int_eq(seen_count, count);
    ck_assert_mem_eq(seen, expected, (size_t)count * sizeof *seen);
    seen_count = 0;
}

static tw_subscription add_handler(int number, int priority)
{
    return tw_register_subscriber(
        host, TW_DESC(tw_subscriber_desc, .event = number % 3 ? "Ping" : "P*g",
                      .handler = see_event, .data = id(number), .priority = priority));
}

static tw_subscription add_observer(int number, int priority)
{
    return tw_register_observer(host, TW_DESC(tw_observer_desc, .event = TW_ADDED, .scope = "Value",
                                              .handler = see_batch, .data = id(number),
                                              .priority = priority));
}

START_TEST(handlers_and_observers_keep_their_order_as_others_come_and_go)
{
    enum { PRIORITIES = 30 };
    tw_subscription made[CROWD] = {{0}};
    int priorities[CROWD] = {0};
    int expected[CROWD];

    tw_event(host, Ping);
    start();
    for (int next = 0; next < CROWD; next++) {
        const int victim = below(next + 1);
        int count = 0;

        priorities[next] = below(PRIORITIES);
        made[next] = (_i ? add_observer : add_handler)(next, priorities[next] - PRIORITIES / 2);
        tw_dispose(host, made[victim]);
        made[victim].id = 0;
        for (int priority = 0; priority < PRIORITIES; priority++) {
            for (int i = 0; i <= next; i++) {
                if (made[i].id && priorities[i] == priority)
                    expected[count++] = i;
            }
        }
        spawn_value(0);
        tw_post_type(host, tw_null(), TW_TYPE_OF(Ping), NULL, NULL);
        step();
        assert_seen(expected, count);
    }
}
END_TEST

START_TEST(handlers_that_came_before_their_event_hear_it_in_order)
{
    for (int i = 0; i < 6; i++)
        tw_dispose(host, add_handler(i, 0));
    for (int i = 0; i < 6; i++) {
        add_handler(i, -(i % 2));
        if (i == 3)
            tw_event(host, Ping);
    }
    start();
    tw_emit_type(host, tw_null(), TW_TYPE_OF(Ping), NULL, NULL);
    assert_seen((const int[]){1, 3, 5, 0, 2, 4}, 6);
}
END_TEST

START_TEST(a_group_takes_all_that_is_nested_in_it_and_nothing_else)
{
    enum { DEPTH = 100000 };

    tw_event(host, Ping);
    start();

    const size_t before = tw_each_subscription(host, NULL, NULL);
    const tw_subscription outer = tw_group(host);
    const tw_subscription other = tw_group(host);
    tw_subscription inner = outer;
    for (int i = 0; i < DEPTH; i++)
        inner = tw_gather(host, inner, tw_group(host));
    tw_gather(host, inner, add_handler(0, 0));
    tw_gather(host, other, tw_gather(host, inner, add_handler(1, 0)));
    tw_gather(host, inner, outer);
    tw_dispose(host, outer);
    ck_assert_uint_eq(tw_each_subscription(host, NULL, NULL), before + 2);
    tw_emit_type(host, tw_null(), TW_TYPE_OF(Ping), NULL, NULL);
    assert_seen((const int[]){1}, 1);
}
END_TEST

START_TEST(queries_follow_their_tables_as_other_queries_are_freed)
{
    static const char *const texts[] = {"Value", "Value, Marked", "Value, !Marked"};
    tw_query *queries[60] = {0};

    start();
    for (int round = 0; round < 200; round++) {
        const size_t marked = (size_t)below(2);
        const size_t plain = (size_t)below(2);
        const size_t expected[] = {marked + plain, marked, plain};
        const tw_entity entities[] = {marked ? spawn_value(0) : tw_null(),
                                      plain ? spawn_value(0) : tw_null()};
        const int changed = below(60);

        tw_query_free(host, queries[changed]);
        queries[changed] = below(4) ? tw_query_new(host, texts[changed % 3]) : NULL;
        if (marked)
            tw_add_type(host, entities[0], TW_TYPE_OF(Marked), NULL, NULL);
        step();
        for (int i = 0; i < 60; i++)
            ck_assert(!queries[i] || tw_count(host, queries[i]) == expected[i % 3]);
        tw_destroy_many(host, entities, 2);
        step();
    }
}
END_TEST

static void count_rows(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    *(size_t *)batch->data += batch->count;
}

static size_t drain(tw_subscription monitor)
{
    size_t rows = 0;

    tw_drain(host, monitor, count_rows, count_rows, &rows);
    return rows;
}

START_TEST(monitors_of_one_scope_get_their_own_transitions_back)
{
    enum { COUNT = 60 };
    tw_subscription monitors[COUNT];

    start();
    for (int i = 0; i < COUNT; i++)
        monitors[i] = tw_monitor(host, i % 2 ? "Value" : "Value, !Marked");
    for (int i = 0; i < COUNT; i++) {
        drain(monitors[i]);
        spawn_value(i);
        step();
    }

    tw_snapshot *snapshot = tw_snapshot_new(host);
    for (int i = 0; i < COUNT; i += 5)
        tw_dispose(host, monitors[i]);
    assert_ok(tw_take_snapshot(host, snapshot, 0));

    const tw_subscription late = tw_monitor(host, "Value");
    tw_dispose(host, monitors[COUNT - 2]);
    for (int round = 0; round < 2; round++) {
        assert_ok(tw_restore_snapshot(host, snapshot, 0));
        for (int i = 0; i < COUNT; i++)
            ck_assert_uint_eq(drain(monitors[i]), i % 5 && i != COUNT - 2 ? COUNT - i : 0);
        ck_assert_uint_eq(drain(late), COUNT);
    }
}
END_TEST

START_TEST(a_monitor_that_was_once_busy_cancels_only_what_it_holds)
{
    start();

    const tw_subscription monitor = tw_monitor(host, "Value");
    tw_entity entity = {0};
    for (int i = 0; i < CROWD; i++)
        entity = spawn_value(i);
    step();
    tw_destroy(host, entity);
    step();
    ck_assert_uint_eq(drain(monitor), CROWD - 1);

    const tw_entity stays = spawn_value(0);
    entity = spawn_value(0);
    step();
    tw_destroy(host, entity);
    step();
    ck_assert_uint_eq(drain(monitor), 1);
    spawn_value(0);
    step();
    tw_destroy(host, stays);
    step();
    ck_assert_uint_eq(drain(monitor), 2);
}
END_TEST

START_TEST(the_newest_prefab_is_in_force_whichever_scenes_have_gone)
{
    enum { COUNT = 120, NAMES = 5 };
    tw_scene scenes[COUNT] = {{0}};
    tw_scene listed[COUNT];
    char text[128];

    start();
    for (int next = 0; next < COUNT; next++) {
        int newest[NAMES] = {0};
        size_t count = 0;

        snprintf(text, sizeof text,
                 "{\"prefabs\": {\"p%d\": {\"components\": {\"Value\": {\"n\": %d}}}}}",
                 next % NAMES, next + 1);
        assert_ok(tw_load_scene_text(host, "one", text, strlen(text), &scenes[next]));

        const int victim = next - below(next < 12 ? next + 1 : 12);
        ck_assert_int_eq(tw_unload_scene(host, scenes[victim]),
                         scenes[victim].id ? TW_OK : TW_BAD_INPUT);
        scenes[victim].id = 0;

        const size_t loaded = tw_loaded_scenes(host, listed, COUNT);
        for (int i = 0; i <= next; i++) {
            if (!scenes[i].id)
                continue;
            ck_assert_uint_eq(listed[count++].id, scenes[i].id);
            newest[i % NAMES] = i + 1;
        }
        ck_assert_uint_eq(loaded, count);
        for (int name = 0; name < NAMES; name++) {
            snprintf(text, sizeof text, "p%d", name);
            ck_assert_int_eq(
                tw_has_prefab(host, text) ? tw_get(host, tw_instantiate(host, text), Value)->n : 0,
                newest[name]);
        }
    }
}
END_TEST

static void see_ping(tw_context *tw TW_UNUSED, const tw_events *events)
{
    see(tw_payload(events, Ping)->n);
}

enum { KEPT_STEPS = 6, PLAYERS = 4 };

struct correction {
    int step, player, n;
    bool is_event, is_cancelled;
};

/* Makes a random correction, or cancels the earlier ones that are like it. */
static void correct(struct correction *all, int next, uint64_t first, const tw_entity *players)
{
    const struct correction made = {below(KEPT_STEPS), below(PLAYERS), next + 1, below(2),
                                    !below(5)};
    const uint64_t at = first + (uint64_t)made.step;
    const tw_entity player = players[made.player];
    const tw_type *type = made.is_event ? TW_TYPE_OF(Ping) : TW_TYPE_OF(Value);

    all[next] = made;
    if (!made.is_cancelled) {
        assert_ok((made.is_event ? tw_correct_event_type : tw_correct_input_type)(host, at, player,
                                                                                  type, &made.n));
        return;
    }
    assert_ok(tw_cancel_input_type(host, at, player, type));
    for (int i = 0; i < next; i++)
        all[i].is_cancelled |= all[i].step == made.step && all[i].player == made.player &&
                               all[i].is_event == made.is_event;
}

START_TEST(corrections_take_effect_by_step_and_then_in_the_order_made)
{
    struct correction all[CROWD];
    tw_entity players[PLAYERS];
    int expected[CROWD];

    tw_on(host, Ping, see_ping);
    start();
    for (int i = 0; i < PLAYERS; i++)
        players[i] = spawn_value(0);
    assert_ok(tw_keep_steps(host, KEPT_STEPS));
    for (int i = 0; i < 40 + _i; i++)
        assert_ok(tw_world_tick(world, (i % 4) / 64.0));

    const uint64_t first = tw_oldest_step(host);
    ck_assert_uint_eq(first + KEPT_STEPS, tw_step_number(host));
    for (int next = 0; next < CROWD; next++) {
        int values[PLAYERS] = {0};
        int count = 0;

        correct(all, next, first, players);
        if (below(10))
            continue;
        for (int k = 0; k < KEPT_STEPS * (next + 1); k++) {
            const struct correction *one = &all[k % (next + 1)];

            if (one->step == k / (next + 1) && !one->is_cancelled)
                *(one->is_event ? &expected[count++] : &values[one->player]) = one->n;
        }
        assert_ok(tw_rewind(host, first));
        assert_seen(expected, count);
        for (int i = 0; i < PLAYERS; i++)
            ck_assert_int_eq(tw_get(host, players[i], Value)->n, values[i]);
    }
}
END_TEST

enum { SYSTEMS = 40 };

enum need { NO_NEED, SAID_BY_EARLIER, SAID_BY_LATER };

static enum need needs[SYSTEMS][SYSTEMS]; /* [later][earlier] */
static bool is_placed[SYSTEMS];

/* Returns the new length of the order. */
static int place(int system, int *order, int count)
{
    for (int earlier = 0; earlier < SYSTEMS; earlier++) {
        if (needs[system][earlier] && !is_placed[earlier])
            count = place(earlier, order, count);
    }
    is_placed[system] = true;
    order[count] = system;
    return count + 1;
}

static bool may_go_next(int system)
{
    for (int earlier = 0; earlier < SYSTEMS; earlier++) {
        if (needs[system][earlier] == SAID_BY_LATER && !is_placed[earlier])
            return false;
    }
    return !is_placed[system];
}

static void add_system_with_needs(int system)
{
    char name[NAME_SIZE];
    char before[NAME_SIZE * SYSTEMS] = "";
    char after[NAME_SIZE * SYSTEMS] = "";

    for (int other = SYSTEMS; other-- > 0;) {
        if (needs[other][system] == SAID_BY_EARLIER)
            snprintf(before + strlen(before), NAME_SIZE, "s%d,", other);
        if (needs[system][other] == SAID_BY_LATER)
            snprintf(after + strlen(after), NAME_SIZE, "s%d,", other);
    }
    snprintf(name, sizeof name, "s%d", system);
    assert_ok(
        tw_register_system(host, TW_DESC(tw_system_desc, .name = name, .run = see_batch,
                                         .data = id(system), .before = before, .after = after)));
}

START_TEST(before_pulls_forward_and_after_holds_back_in_any_graph)
{
    int depth[SYSTEMS];
    int expected[SYSTEMS];

    memset(needs, 0, sizeof needs);
    memset(is_placed, 0, sizeof is_placed);
    for (int i = 0; i < SYSTEMS; i++)
        depth[i] = below(100 + _i);
    for (int i = 0; i < 25 * (_i + 1); i++) {
        const int later = below(SYSTEMS);
        const int earlier = below(SYSTEMS);

        if (depth[earlier] < depth[later])
            needs[later][earlier] = below(2) ? SAID_BY_EARLIER : SAID_BY_LATER;
    }
    for (int i = 0; i < SYSTEMS; i++)
        add_system_with_needs(i);
    for (int count = 0; count < SYSTEMS;) {
        int next = 0;

        while (next < SYSTEMS - 1 && !may_go_next(next))
            next++;
        count = place(next, expected, count);
    }
    start();
    step();
    assert_seen(expected, SYSTEMS);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("crowds");
    TCase *tests = add_case(suite, "crowds");

    tcase_add_loop_test(tests, handlers_and_observers_keep_their_order_as_others_come_and_go, 0, 2);
    tcase_add_test(tests, handlers_that_came_before_their_event_hear_it_in_order);
    tcase_add_test(tests, a_group_takes_all_that_is_nested_in_it_and_nothing_else);
    tcase_add_test(tests, queries_follow_their_tables_as_other_queries_are_freed);
    tcase_add_test(tests, monitors_of_one_scope_get_their_own_transitions_back);
    tcase_add_test(tests, a_monitor_that_was_once_busy_cancels_only_what_it_holds);
    tcase_add_test(tests, the_newest_prefab_is_in_force_whichever_scenes_have_gone);
    tcase_add_loop_test(tests, corrections_take_effect_by_step_and_then_in_the_order_made, 0, 4);
    tcase_add_loop_test(tests, before_pulls_forward_and_after_holds_back_in_any_graph, 0, 12);
    return suite;
}
