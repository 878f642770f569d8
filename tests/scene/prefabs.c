#include "scenes.h"

#define FISH                                                                                       \
    "{'prefabs': {'pike': {'prefab': 'fish', 'tags': ['Hungry'], 'components': {'Body': {'mass': " \
    "9}}},"                                                                                        \
    "'fish': {'tags': ['Fed'], 'off': ['Switched'], 'components': {'Body': {'pos': {'x': 4}},"     \
    "'Switched': {}, 'Stop': [{'at': 'nest'}, {}]}}},"                                             \
    "'entities': {'nest': {}, 'old': {'prefab': 'pike', 'off': [],"                                \
    "'components': {'Body': {'pos': {'y': 5}}, 'Stop': [{'wait': 1}]}}}}"

START_TEST(fields_merge_down_a_chain_of_prefabs_and_lists_replace)
{
    size_t count = 0;

    load(FISH);
    const tw_entity old = named("old");
    const Body *body = tw_get(tw, old, Body);
    ck_assert(body->pos.x == 4 && body->pos.y == 5 && body->mass == 9 && body->sides[2] == 3);
    ck_assert(tw_has(tw, old, Hungry) && !tw_has(tw, old, Fed) && tw_enabled(tw, old, Switched));
    ck_assert(tw_is_null(tw_buffer(tw, old, Stop, &count)->at) && count == 1);
    ck_assert_uint_eq(tw_entity_count(tw), 2);
}
END_TEST

START_TEST(instances_have_the_prefabs_values_and_buffers_of_their_own)
{
    const tw_scene scene = load(FISH);
    tw_entity pikes[3];
    size_t count = 0;

    assert_ok(tw_instantiate_many(tw, "pike", 3, pikes));
    tw_edit_buffer(tw, pikes[0], Stop, &count)->wait = 0;
    submit();
    const Stop *stops = tw_buffer(tw, pikes[2], Stop, &count);
    ck_assert(count == 2 && stops->wait == 7);
    assert_same(stops->at, named("nest"));
    ck_assert(tw_get(tw, pikes[2], Body)->mass == 9 && tw_get(tw, pikes[2], Body)->pos.y == 0);
    ck_assert(!tw_enabled(tw, pikes[2], Switched) && !tw_name(tw, pikes[2]));
    assert_ok(tw_unload_scene(tw, scene));
    submit();
    ck_assert_uint_eq(tw_entity_count(tw), 3);
}
END_TEST

START_TEST(the_newest_prefab_of_a_name_is_in_force_while_its_scene_is_loaded)
{
    const tw_scene first = load(FISH);
    const tw_scene second = load("{'prefabs': {'pike': {'prefab': 'fish', 'tags': ['BigFish']}}}");
    const tw_scene third = load("{'prefabs': {'pike': {}}}");

    ck_assert(!tw_has(tw, tw_instantiate(tw, "pike"), Body));
    assert_ok(tw_unload_scene(tw, third));
    assert_ok(tw_unload_scene(tw, first));
    const tw_entity pike = tw_instantiate(tw, "pike");
    ck_assert(tw_has(tw, pike, BigFish) && tw_get(tw, pike, Body)->pos.x == 4);
    ck_assert(!tw_has_prefab(tw, "fish"));
    assert_ok(tw_unload_scene(tw, second));
    ck_assert(!tw_has_prefab(tw, "pike"));
}
END_TEST

START_TEST(an_unknown_prefab_fails_the_run_with_a_suggestion)
{
    load(FISH);
    ck_assert(tw_is_null(tw_instantiate(tw, "pkie")));
    assert_contains(logged, "did you mean \"pike\"?");
    ck_assert_int_eq(tw_world_step(world), TW_BAD_INPUT);
}
END_TEST

START_TEST(a_clone_has_all_but_the_name_children_and_cleanup_components)
{
    tw_entity clones[2];
    size_t count = 0;

    load(
        "{'entities': {'top': {}, 'below': {'parent': 'a'}, 'a': {'parent': 'top', 'tags': ['Fed'],"
        "'off': ['Stop'], 'components': {'Position': {'x': 2}, 'Stop': [{'wait': 3}], 'Cleanup': "
        "{}}}}}");
    assert_ok(tw_clone_many(tw, named("a"), 2, clones));
    tw_edit_buffer(tw, named("a"), Stop, &count)->wait = 0;
    submit();
    for (int i = 0; i < 2; i++) {
        ck_assert(tw_get(tw, clones[i], Position)->x == 2 && tw_has(tw, clones[i], Fed));
        ck_assert_int_eq(tw_buffer(tw, clones[i], Stop, &count)->wait, 3);
        ck_assert(!tw_enabled(tw, clones[i], Stop) && !tw_has(tw, clones[i], Cleanup));
        ck_assert(!tw_name(tw, clones[i]) && tw_is_null(tw_first_child(tw, clones[i])));
        assert_same(tw_parent(tw, clones[i]), named("top"));
    }
}
END_TEST

START_TEST(a_queued_spawn_can_be_cloned_while_its_table_grows)
{
    tw_entity last = tw_spawn_with(tw, tw_value(Position, &(Position){.y = 8}));

    for (int i = 0; i < 300; i++)
        last = tw_clone(tw, last);
    submit();
    ck_assert(tw_entity_count(tw) == 301 && tw_get(tw, last, Position)->y == 8);
}
END_TEST

static tw_entity spawn_holder(const tw_type *type)
{
    const Holder holder = {.block = malloc(sizeof(int))};

    ck_assert_ptr_nonnull(holder.block);
    *holder.block = 42;
    blocks_held++;
    const tw_entity entity = tw_spawn_parts(tw, &(tw_part){type, &holder}, 1, NULL);
    submit();
    return entity;
}

START_TEST(the_copy_hook_gives_each_clone_its_own_resources)
{
    const tw_entity original = spawn_holder(TW_TYPE_OF(Copied));
    tw_entity clones[3];

    copies_allowed = 3;
    assert_ok(tw_clone_many(tw, original, 3, clones));
    ck_assert_int_eq(blocks_held, 4);
    tw_destroy(tw, original);
    submit();
    ck_assert_int_eq(*tw_get(tw, clones[2], Copied)->block, 42);
}
END_TEST

START_TEST(a_failing_copy_hook_takes_back_every_clone)
{
    const tw_entity original = spawn_holder(TW_TYPE_OF(Copied));
    tw_entity clones[4];

    copies_allowed = 2;
    ck_assert_int_eq(tw_clone_many(tw, original, 4, clones), TW_FAILED);
    assert_contains(tw_error(tw), "\"Copied\": its copy hook failed");
    submit();
    ck_assert(blocks_held == 1 && tw_entity_count(tw) == 1 && tw_is_null(clones[0]));
}
END_TEST

START_TEST(what_cannot_be_cloned_is_refused_and_the_run_goes_on)
{
    const tw_entity unique = spawn_holder(TW_TYPE_OF(Unique));

    ck_assert(tw_is_null(tw_clone(tw, unique)));
    assert_contains(tw_error(tw), "\"Unique\": it has a release hook but no copy hook");
    ck_assert(tw_is_null(tw_clone(tw, tw_global(tw))));
    assert_contains(tw_error(tw), "the global entity");
    tw_destroy(tw, unique);
    submit();
    ck_assert(tw_is_null(tw_clone(tw, unique)));
    assert_contains(tw_error(tw), "not alive");
    assert_ok(tw_world_step(world));
}
END_TEST

TCase *prefabs_case(void)
{
    TCase *tests = scene_case("prefabs");

    tcase_add_test(tests, fields_merge_down_a_chain_of_prefabs_and_lists_replace);
    tcase_add_test(tests, instances_have_the_prefabs_values_and_buffers_of_their_own);
    tcase_add_test(tests, the_newest_prefab_of_a_name_is_in_force_while_its_scene_is_loaded);
    tcase_add_test(tests, an_unknown_prefab_fails_the_run_with_a_suggestion);
    tcase_add_test(tests, a_clone_has_all_but_the_name_children_and_cleanup_components);
    tcase_add_test(tests, a_queued_spawn_can_be_cloned_while_its_table_grows);
    tcase_add_test(tests, the_copy_hook_gives_each_clone_its_own_resources);
    tcase_add_test(tests, a_failing_copy_hook_takes_back_every_clone);
    tcase_add_test(tests, what_cannot_be_cloned_is_refused_and_the_run_goes_on);
    return tests;
}
