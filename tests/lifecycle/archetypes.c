/* Empty archetypes are reclaimed, and none is made on the way to another. */
#include "support/allocator.h"
#include "support/support.h"

#include <stdio.h>
#include <tickwell/embed.h>
#include <tickwell/introspect.h>

typedef struct {
    int32_t n;
} Value;
TW_TYPE(Value, n);

enum { TAGS = 17, BUILT_IN = 2, TICKS_TO_RECLAIM = 512 };

static tw_world *world;
static tw_context *tw;
static const tw_type *tags[TAGS];
static const tw_archetype *seen;
static int32_t total;

static void open_with_spare_tags(int spare)
{
    char name[24];

    allocator_install((size_t)1 << 30);
    world = tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR));
    tw = tw_world_context(world);
    for (int i = -spare; i < TAGS; i++) {
        (void)snprintf(name, sizeof name, "Tag%d", i < 0 ? TAGS - i : i);

        const tw_id id = tw_tag(tw, name);
        if (i >= 0)
            tags[i] = tw_type_by_id(tw, id);
    }
    tw_component(tw, Value);
    ck_assert_int_eq(tw_world_start(world), TW_OK);
}

static void open_world(void)
{
    open_with_spare_tags(0);
}

static void close_world(void)
{
    tw_world_free(world);
    ck_assert_uint_eq(allocator_bytes(), 0);
}

static void step(int count)
{
    while (count--)
        if (tw_world_step(world) != TW_OK)
            ck_abort_msg("%s", tw_error(tw));
}

static size_t archetypes(void)
{
    return tw_each_archetype(tw, NULL, NULL) - BUILT_IN;
}

static tw_entity spawn_tagged(uint32_t bits)
{
    tw_part parts[TAGS + 1] = {{TW_TYPE_OF(Value), &(Value){(int32_t)bits}}};
    size_t count = 1;

    for (int i = 0; i < TAGS; i++) {
        if (bits >> i & 1)
            parts[count++].type = tags[i];
    }
    return tw_spawn_parts(tw, parts, count, NULL);
}

static void note(tw_context *context, const tw_batch *batch)
{
    (void)context;
    seen = batch->before ? batch->before : batch->after;
    for (size_t i = 0; i < batch->count; i++)
        total += tw_read(batch, Value)[i].n;
}

START_TEST(a_spawn_and_a_chain_of_changes_make_only_the_archetype_that_they_end_in)
{
    const tw_entity entity = spawn_tagged(0xFF);

    step(1);
    ck_assert_uint_eq(archetypes(), 1);
    for (int i = 0; i < 8; i++) {
        tw_remove_type(tw, entity, tags[i], NULL);
        tw_add_type(tw, entity, tags[8 + i], NULL, NULL);
    }
    step(1);
    ck_assert_uint_eq(archetypes(), 2);
    ck_assert_ptr_nonnull(tw_archetype_of(tw, entity));
    ck_assert_uint_eq(tw_archetype_ids(tw_archetype_of(tw, entity), NULL, 0), 9);
    tw_add_type(tw, entity, tags[0], NULL, NULL);
    tw_destroy(tw, entity);
    step(1);
    ck_assert_uint_eq(archetypes(), 2);
}
END_TEST

START_TEST(an_empty_archetype_goes_with_time_or_compaction_and_queries_find_it_again)
{
    const tw_query *query = tw_query_new(tw, "Value, Tag0");

    for (int round = 0; round < 2; round++) {
        const tw_entity entity = spawn_tagged(1);

        step(1);
        ck_assert_uint_eq(tw_count(tw, query), 1);
        ck_assert_int_eq(tw_get(tw, entity, Value)->n, 1);
        tw_destroy(tw, entity);
        step(1);
        ck_assert_uint_eq(archetypes(), 1);
        if (round)
            ck_assert_int_eq(tw_compact(tw), TW_OK);
        else
            step(TICKS_TO_RECLAIM);
        ck_assert_uint_eq(archetypes(), 0);
    }
}
END_TEST

START_TEST(an_address_that_a_plugin_has_seen_outlasts_the_table)
{
    tw_entity entity = spawn_tagged(3);
    tw_id ids[3];

    step(1);
    if (_i == 0)
        seen = tw_archetype_of(tw, entity);
    else if (_i == 1)
        tw_observe(tw, TW_REMOVED, "Value", note);
    for (const tw_batch *batch = _i == 2 ? tw_first(tw, tw_query_new(tw, "Value")) : NULL; batch;
         batch = tw_next(batch))
        note(tw, batch);
    tw_destroy(tw, entity);
    ck_assert_int_eq(tw_compact(tw), TW_OK);
    ck_assert_uint_eq(archetypes(), 0);
    spawn_tagged(12); /* would take over its memory */
    ck_assert_uint_eq(tw_archetype_ids(seen, ids, 3), 3);
    ck_assert_ptr_eq(tw_type_by_id(tw, ids[1]), tags[1]);
    entity = spawn_tagged(3);
    step(1);
    ck_assert_ptr_eq(tw_archetype_of(tw, entity), seen);
}
END_TEST

START_TEST(a_monitor_keeps_the_archetypes_that_it_has_yet_to_show)
{
    const tw_entity entity = spawn_tagged(5);
    const tw_subscription monitor = tw_monitor(tw, "Value");

    step(1);
    tw_drain(tw, monitor, NULL, NULL, NULL);
    tw_destroy(tw, entity);
    step(TICKS_TO_RECLAIM);
    ck_assert_int_eq(tw_compact(tw), TW_OK);
    total = 0;
    tw_drain(tw, monitor, note, NULL, NULL);
    ck_assert_int_eq(total, 5);
    ck_assert_int_eq(tw_compact(tw), TW_OK);
    ck_assert_uint_eq(archetypes(), 0);
}
END_TEST

START_TEST(a_snapshot_brings_back_archetypes_that_were_reclaimed)
{
    const tw_entity entity = spawn_tagged(6);
    tw_snapshot *snapshot = tw_snapshot_new(tw);

    step(1);
    ck_assert_int_eq(tw_take_snapshot(tw, snapshot, 0), TW_OK);
    tw_destroy(tw, entity);
    ck_assert_int_eq(tw_compact(tw), TW_OK);
    ck_assert_int_eq(tw_restore_snapshot(tw, snapshot, 0), TW_OK);
    ck_assert_int_eq(tw_get(tw, entity, Value)->n, 6);
    tw_snapshot_free(tw, snapshot);
}
END_TEST

START_TEST(tags_that_come_and_go_never_reach_the_limit)
{
    enum { AT_ONCE = 500, SETS = 70000 };
    tw_entity entities[AT_ONCE];

    for (uint32_t first = 0; first < SETS; first += AT_ONCE) {
        for (uint32_t i = 0; i < AT_ONCE; i++)
            entities[i] = spawn_tagged(first + i);
        step(1);
        ck_assert_int_eq(tw_get(tw, entities[1], Value)->n, first + 1);
        tw_destroy_many(tw, entities, AT_ONCE);
    }
    ck_assert_uint_lt(archetypes(), 10000);
}
END_TEST

static size_t bytes_of_1000_archetypes(void)
{
    const size_t before = allocator_bytes();

    for (uint32_t bits = 0; bits < 1000; bits++)
        spawn_tagged(bits);
    step(1);
    return allocator_bytes() - before;
}

START_TEST(an_archetypes_memory_does_not_depend_on_the_ids_of_its_components)
{
    const size_t with_low_ids = bytes_of_1000_archetypes();

    close_world();
    open_with_spare_tags(4000);
    ck_assert_uint_le(bytes_of_1000_archetypes(), with_low_ids + with_low_ids / 100);
}
END_TEST

START_TEST(an_archetype_that_has_settled_takes_little_more_than_a_kilobyte)
{
    const size_t before = allocator_bytes();
    const size_t at_first = bytes_of_1000_archetypes(); /* of six components on average */

    step(TICKS_TO_RECLAIM);
    ck_assert_uint_eq(archetypes(), 1000);
    ck_assert_uint_lt(at_first / 1000, 1800);
    ck_assert_uint_lt((allocator_bytes() - before) / 1000, 1200);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("archetypes");
    TCase *cases = tcase_create("archetypes");

    tcase_add_checked_fixture(cases, open_world, close_world);
    tcase_set_timeout(cases, 120);
    tcase_add_test(cases, a_spawn_and_a_chain_of_changes_make_only_the_archetype_that_they_end_in);
    tcase_add_test(cases,
                   an_empty_archetype_goes_with_time_or_compaction_and_queries_find_it_again);
    tcase_add_loop_test(cases, an_address_that_a_plugin_has_seen_outlasts_the_table, 0, 3);
    tcase_add_test(cases, a_monitor_keeps_the_archetypes_that_it_has_yet_to_show);
    tcase_add_test(cases, a_snapshot_brings_back_archetypes_that_were_reclaimed);
    tcase_add_test(cases, tags_that_come_and_go_never_reach_the_limit);
    tcase_add_test(cases, an_archetypes_memory_does_not_depend_on_the_ids_of_its_components);
    tcase_add_test(cases, an_archetype_that_has_settled_takes_little_more_than_a_kilobyte);
    suite_add_tcase(suite, cases);
    return suite;
}
