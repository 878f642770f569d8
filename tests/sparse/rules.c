#include "sparse/sparse.h"
#include "support/log.h"

#include <tickwell/embed.h>
#include <tickwell/snapshots.h>

#define ok(call) ck_assert_msg((call) == TW_OK, "%s", tw_error(tw))

typedef struct {
    int32_t n;
} Number;
typedef struct {
    int64_t added, n;
} Wide;

TW_TYPE_AS(Age, Number, n);
TW_TYPE_AS(Burn, Number, n);
TW_TYPE(Wide, added, n);
TW_TAG(Stunned);

static tw_world *world;
static tw_context *tw;
static size_t rows_seen;

static void close_world(void)
{
    tw_world_free(world);
    world = NULL;
}

static void open_world(void)
{
    close_world();
    world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged));
    tw = tw_world_context(world);
    tw_component(tw, Age);
    tw_component_with(tw, Stunned, TW_SPARSE);
}

static void count_rows(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_seen += batch->count;
}

static tw_entity start_with_one(void)
{
    ok(tw_world_start(world));

    const tw_entity entity = tw_spawn_with(tw, tw_default(Age));
    ok(tw_submit(tw));
    return entity;
}

START_TEST(adding_and_removing_moves_no_row_and_makes_no_archetype)
{
    tw_observe(tw, TW_MOVED, "Age", count_rows);
    tw_observe(tw, TW_MOVED, "Age, ?Stunned", count_rows);

    const tw_entity entity = start_with_one();
    const tw_archetype *archetype = tw_archetype_of(tw, entity);
    const Number *age = tw_get(tw, entity, Age);
    const size_t archetypes = tw_each_archetype(tw, NULL, NULL);

    tw_add_tag(tw, entity, Stunned);
    ok(tw_submit(tw));
    ck_assert(tw_has(tw, entity, Stunned) && tw_get(tw, entity, Age) == age);
    tw_remove(tw, entity, Stunned);

    const tw_entity born = tw_spawn_with(tw, tw_default(Age), tw_default(Stunned));
    ck_assert_ptr_eq(tw_archetype_of(tw, born), archetype);
    ok(tw_submit(tw));
    ck_assert(tw_archetype_of(tw, entity) == archetype && tw_archetype_of(tw, born) == archetype);
    ck_assert_uint_eq(tw_archetype_ids(archetype, NULL, 0), 1);
    ck_assert_uint_eq(tw_each_archetype(tw, NULL, NULL), archetypes);
    ck_assert_uint_eq(rows_seen, 0);
}

static void ask_about_stunned(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_seen += tw_batch_has(batch, Stunned);
}

static void read_burn(tw_context *context TW_UNUSED, const tw_batch *batch)
{
    rows_seen += tw_read(batch, Burn) != NULL;
}

START_TEST(a_batch_refuses_to_tell_of_one_that_its_terms_do_not_name)
{
    tw_component_with(tw, Burn, TW_SPARSE);
    if (_i % 2)
        tw_observe(tw, TW_ADDED, "Age", _i < 2 ? ask_about_stunned : read_burn);
    else
        tw_system(tw, "ask", TW_FIXED, "Age", _i < 2 ? ask_about_stunned : read_burn);
    ok(tw_world_start(world));
    tw_spawn_with(tw, tw_default(Age));
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(logged, "is sparse, so a batch knows of it only if its terms name it");
    assert_contains(logged, _i < 2 ? "add \"?Stunned\" to \"Age\"" : "add \"?Burn\"");
}

static size_t rows_in_a_step(void)
{
    rows_seen = 0;
    ok(tw_world_step(world));
    return rows_seen;
}

START_TEST(a_changed_term_sees_arrivals_and_writes_and_nothing_else)
{
    tw_component_with(tw, Burn, TW_SPARSE);
    tw_system(tw, "notice", TW_FIXED, _i ? "changed Burn, !Stunned" : "Burn, changed Age, !Stunned",
              count_rows);

    const tw_entity entity = start_with_one();
    ck_assert_uint_eq(rows_in_a_step(), 0);
    tw_add(tw, entity, Burn, NULL);
    ck_assert_uint_eq(rows_in_a_step(), 1);
    ck_assert_uint_eq(rows_in_a_step(), 0);
    tw_set_type(tw, entity, _i ? TW_TYPE_OF(Burn) : TW_TYPE_OF(Age), &(Number){1});
    ck_assert_uint_eq(rows_in_a_step(), 1);
    tw_set_type(tw, entity, _i ? TW_TYPE_OF(Age) : TW_TYPE_OF(Burn), &(Number){1});
    ck_assert_uint_eq(rows_in_a_step(), 0);
    tw_add_tag(tw, entity, Stunned);
    ck_assert_uint_eq(rows_in_a_step(), 0);
    tw_remove(tw, entity, Stunned);
    ck_assert_uint_eq(rows_in_a_step(), 1);
}

static const struct {
    uint32_t first, second;
    const char *reason;
} clashes[] = {
    {TW_SPARSE | TW_CLEANUP, 0, "TW_SPARSE cannot go with TW_CLEANUP"},
    {TW_SPARSE, TW_CLEANUP, "TW_SPARSE cannot go with TW_CLEANUP"},
    {TW_SPARSE | TW_SINGLETON, 0, "TW_SPARSE cannot go with TW_SINGLETON"},
    {TW_SINGLETON, TW_SPARSE, "TW_SPARSE cannot go with TW_SINGLETON"},
};

START_TEST(flags_that_cannot_work_together_are_refused_in_either_order)
{
    ck_assert(!tw_component_with(tw, Burn, clashes[_i].first) ||
              !tw_component_with(tw, Burn, clashes[_i].second));
    assert_contains(tw_error(tw), clashes[_i].reason);
}

START_TEST(a_partition_is_refused_in_either_order)
{
    ck_assert_int_eq(tw_partition(tw, "Stunned, Awake"), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "\"Stunned\" is TW_SPARSE");
    open_world();
    ok(tw_partition(tw, "Asleep, Awake"));
    ck_assert(!tw_register_type(tw, tw_type_by_name(tw, "Awake"), TW_SPARSE));
    assert_contains(tw_error(tw), "cannot go with a partition");
}

START_TEST(a_layout_and_a_storage_change_in_one_load)
{
    const char *path = test_path("burn.tws");
    tw_type wide = *TW_TYPE_OF(Wide);

    tw_component_with(tw, Burn, _i & 1 ? TW_SPARSE : 0);

    const tw_entity settled = start_with_one();
    tw_add(tw, settled, Burn, &(Number){4});
    ok(tw_submit(tw));

    const tw_entity pending = tw_spawn_with(tw, tw_value(Burn, &(Number){5}));
    ok(tw_save_snapshot(tw, path));
    open_world();
    wide.name = "Burn";
    tw_register_type(tw, &wide, _i & 2 ? TW_SPARSE : 0);
    ok(tw_world_start(world));
    ok(tw_load_snapshot(tw, path, 0));
    ok(tw_submit(tw));
    ck_assert_int_eq(((const Wide *)tw_get_type(tw, settled, &wide))->n, 4);
    ck_assert_int_eq(((const Wide *)tw_get_type(tw, pending, &wide))->n, 5);
}

START_TEST(a_load_says_that_it_would_drop_one_that_is_gone)
{
    const char *path = test_path("burn.tws");

    tw_component_with(tw, Burn, TW_SPARSE);

    const tw_entity entity = start_with_one();
    tw_add(tw, entity, Burn, NULL);
    ok(tw_submit(tw));
    ok(tw_save_snapshot(tw, path));
    open_world();
    ok(tw_world_start(world));
    ck_assert_int_eq(tw_load_snapshot(tw, path, 0), TW_BAD_INPUT);
    assert_contains(tw_error(tw), "component \"Burn\" (no plugin registers it)");
    ok(tw_load_snapshot(tw, path, TW_ALLOW_DROPPING));
    ck_assert(tw_has(tw, entity, Age));
}

START_TEST(strict_mode_refuses_a_command_on_a_dead_handle)
{
    close_world();
    world = tw_world_new(TW_DESC(tw_world_desc, .log = keep_in_logged, .flags = TW_STRICT));
    tw = tw_world_context(world);
    tw_component(tw, Age);
    tw_component_with(tw, Stunned, TW_SPARSE);

    const tw_entity entity = start_with_one();
    tw_destroy(tw, entity);
    ok(tw_submit(tw));
    if (_i)
        tw_add_tag(tw, entity, Stunned);
    else
        tw_remove(tw, entity, Stunned);
    ck_assert_int_eq(tw_submit(tw), TW_MISUSE);
    assert_contains(logged, "of Stunned: entity 1:1 is dead");
}

TCase *rules_case(void)
{
    TCase *tests = tcase_create("rules");

    tcase_add_checked_fixture(tests, open_world, close_world);
    tcase_add_test(tests, adding_and_removing_moves_no_row_and_makes_no_archetype);
    tcase_add_loop_test(tests, a_batch_refuses_to_tell_of_one_that_its_terms_do_not_name, 0, 4);
    tcase_add_loop_test(tests, a_changed_term_sees_arrivals_and_writes_and_nothing_else, 0, 2);
    tcase_add_loop_test(tests, flags_that_cannot_work_together_are_refused_in_either_order, 0,
                        sizeof clashes / sizeof *clashes);
    tcase_add_test(tests, a_partition_is_refused_in_either_order);
    tcase_add_loop_test(tests, a_layout_and_a_storage_change_in_one_load, 1, 4);
    tcase_add_test(tests, a_load_says_that_it_would_drop_one_that_is_gone);
    tcase_add_loop_test(tests, strict_mode_refuses_a_command_on_a_dead_handle, 0, 2);
    return tests;
}
