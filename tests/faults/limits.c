/* Each limit can be reached, and one more is refused by name. */
#include "faults/faults.h"
#include "support/allocator.h"

#include <stdio.h>
#include <string.h>

typedef struct Level {
    uint32_t value;
} Level;

TW_TYPE(Level, value);

static tw_world *world;
static tw_context *tw;

static void open_world(void)
{
    world = tw_world_new(&logging_options);
    tw = tw_world_context(world);
}

static void close_world(void)
{
    tw_world_free(world);
}

/* They get the ids from the one returned on. */
static tw_id register_tags(size_t count)
{
    const tw_id first = tw_id_limit(tw);

    for (size_t i = 0; i < count; i++) {
        char name[32];

        snprintf(name, sizeof name, "t%05zu", i);
        if (!tw_tag(tw, name))
            break;
    }
    return first;
}

START_TEST(a_world_has_16384_components)
{
    register_tags(16385);
    ck_assert_uint_eq(tw_id_limit(tw), 16384 + 1);
    assert_contains(tw_error(tw), "a world has at most 16384 components and tags");
}
END_TEST

START_TEST(an_entity_has_1024_components)
{
    const tw_id first = register_tags(1025);
    static tw_part parts[1024];

    assert_ok(tw_world_start(world));
    for (tw_id i = 0; i < 1024; i++)
        parts[i].type = tw_type_by_id(tw, first + i);

    const tw_entity entity = tw_spawn_parts(tw, parts, 1024, NULL);
    assert_ok(tw_submit(tw));
    tw_add_type(tw, entity, tw_type_by_id(tw, first + 1024), NULL, NULL);
    ck_assert_int_eq(tw_submit(tw), TW_FAILED);
    assert_contains(tw_error(tw), "an entity has at most 1024 components and tags");
}
END_TEST

START_TEST(a_world_has_65536_archetypes)
{
    enum { TAGS = 363 }; /* which make 65,703 pairs */
    const tw_id first = register_tags(TAGS);
    size_t spawned = 0;

    assert_ok(tw_world_start(world));
    for (tw_id one = first; one < first + TAGS; one++) {
        for (tw_id other = first; other < one && tw_running(tw); other++)
            spawned += !tw_is_null(tw_spawn_with(tw, {tw_type_by_id(tw, one), NULL},
                                                 {tw_type_by_id(tw, other), NULL}));
    }
    assert_contains(tw_error(tw), "a world has at most 65536 archetypes");
    ck_assert_uint_ge(spawned, 65536 - 2);
}
END_TEST

START_TEST(too_many_entities_are_refused_before_their_memory_is_asked_for)
{
    static const size_t counts[] = {((size_t)1 << 27) + 1, (size_t)1 << 32, SIZE_MAX};

    close_world();
    allocator_install(1 << 20);
    open_world();
    tw_component(tw, Level);
    assert_ok(tw_world_start(world));
    ck_assert_int_eq(tw_spawn_many(tw, counts[_i], NULL, tw_default(Level)), TW_FAILED);
    assert_contains(tw_error(tw), "a world has at most 134217728 entities");
    ck_assert(!allocator_has_refused());
}
END_TEST

START_TEST(a_slot_is_retired_after_262143_entities)
{
    tw_entity entity = {0};
    tw_entity last = {0};

    assert_ok(tw_world_start(world));
    for (entity = last = tw_spawn(tw); entity.index == last.index; entity = tw_spawn(tw)) {
        last = entity;
        tw_destroy(tw, entity);
        tw_submit(tw);
    }
    ck_assert_uint_eq(last.generation, 262143);
    ck_assert(tw_alive(tw, entity) && !tw_exists(tw, last));
}
END_TEST

START_TEST(a_query_names_64_components)
{
    char terms[1024] = "t00000";

    register_tags(65);
    assert_ok(tw_world_start(world));
    for (int i = 1; i <= 64; i++) {
        ck_assert_ptr_nonnull(tw_query_new(tw, terms));
        snprintf(terms + strlen(terms), sizeof terms - strlen(terms), ", t%05d", i);
    }
    ck_assert_ptr_null(tw_query_new(tw, terms));
    assert_contains(tw_error(tw), "a query names at most 64 components");
}
END_TEST

START_TEST(a_name_has_255_bytes)
{
    char name[257] = "";

    ck_assert_uint_ne(tw_tag(tw, memset(name, 'n', 255)), 0);
    ck_assert_uint_eq(tw_tag(tw, memset(name, 'n', 256)), 0);
    assert_contains(tw_error(tw), "255");
}
END_TEST

START_TEST(a_component_has_a_mebibyte)
{
    tw_type type = {sizeof type, 1 << 20, 1, .name = "Large"};

    ck_assert_uint_ne(tw_register_type(tw, &type, TW_TRANSIENT), 0);
    type.name = "Larger";
    type.bytes++;
    ck_assert_uint_eq(tw_register_type(tw, &type, TW_TRANSIENT), 0);
    assert_contains(tw_error(tw), "\"Larger\" has 1048577 bytes; the limit is 1048576");
}
END_TEST

START_TEST(a_buffer_has_4294967295_items)
{
    tw_component_with(tw, Level, TW_BUFFER);
    assert_ok(tw_world_start(world));

    const tw_entity entity = tw_spawn_with(tw, tw_default(Level));
    ck_assert(!tw_resize_buffer(tw, entity, Level, SIZE_MAX / 4 + 2));
    ck_assert(!tw_running(tw));
    assert_contains(tw_error(tw), "a buffer has at most 4294967295 items");
}
END_TEST

static void ask_for_more(int kind, tw_entity entity)
{
    if (kind == 0)
        tw_spawn(tw);
    else if (kind == 1)
        tw_remove(tw, entity, Level);
    else if (kind == 2)
        tw_destroy(tw, entity);
    else if (kind == 3)
        tw_post(tw, Level, &(Level){1});
    else
        tw_append(tw, entity, Level, &(Level){1});
}

/* A refusal costs system calls, so a loop of millions would take minutes to end. */
START_TEST(after_one_refusal_a_loop_of_requests_asks_for_no_more_memory)
{
    close_world();
    allocator_install(SIZE_MAX);
    open_world();
    tw_component_with(tw, Level, TW_BUFFER);
    tw_event(tw, Level);
    assert_ok(tw_world_start(world));

    const tw_entity entity = tw_spawn_with(tw, tw_default(Level));
    assert_ok(tw_compact(tw));
    allocator_refuse(1, true);
    ask_for_more(_i, entity);
    assert_contains(tw_error(tw), "out of memory");
    allocator_install(SIZE_MAX);
    allocator_refuse(1, true);
    for (int i = 0; i < 100; i++)
        ask_for_more(_i, entity);
    ck_assert(!allocator_has_refused());
    allocator_refuse(0, false);
}
END_TEST

TCase *limits_case(void)
{
    TCase *tests = tcase_create("limits");

    tcase_add_checked_fixture(tests, open_world, close_world);
    tcase_add_test(tests, a_world_has_16384_components);
    tcase_add_test(tests, an_entity_has_1024_components);
    tcase_add_test(tests, a_world_has_65536_archetypes);
    tcase_add_loop_test(tests, too_many_entities_are_refused_before_their_memory_is_asked_for, 0,
                        3);
    tcase_add_test(tests, a_slot_is_retired_after_262143_entities);
    tcase_add_test(tests, a_query_names_64_components);
    tcase_add_test(tests, a_name_has_255_bytes);
    tcase_add_test(tests, a_component_has_a_mebibyte);
    tcase_add_test(tests, a_buffer_has_4294967295_items);
    tcase_add_loop_test(tests, after_one_refusal_a_loop_of_requests_asks_for_no_more_memory, 0, 5);
    return tests;
}
