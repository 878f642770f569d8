/* Loading into a world whose types have changed. */
#include "snapshot.h"

#include <math.h>

static tw_world *worlds[2];
static tw_context *before;
static tw_context *after;

static void set_up(void)
{
    worlds[0] = new_world();
    worlds[1] = new_world();
    before = tw_world_context(worlds[0]);
    after = tw_world_context(worlds[1]);
}

static void tear_down(void)
{
    tw_world_free(worlds[0]);
    tw_world_free(worlds[1]);
}

static void start(void)
{
    ok(tw_world_start(worlds[0]));
    ok(tw_world_start(worlds[1]));
}

static tw_status migrate(uint32_t flags)
{
    return tw_restore_snapshot(after, carried_over(before, after), flags);
}

/* The descriptor of `T` under the name "Body". */
#define AS_BODY(T) renamed(&(tw_type){0}, TW_TYPE_OF(T))

static const tw_type *renamed(tw_type *copy, const tw_type *type)
{
    *copy = *type;
    copy->name = "Body";
    return copy;
}

static const tw_type *body(tw_context *tw)
{
    return tw_type_by_name(tw, "Body");
}

static tw_entity spawn_body(const void *value)
{
    const tw_entity entity = tw_spawn_parts(before, &(tw_part){body(before), value}, 1, NULL);

    ok(tw_submit(before));
    return entity;
}

typedef struct Old {
    float mass;
    int16_t legs[2];
    char name[6];
    tw_entity mate;
} Old;
TW_TYPE(Old, mass, legs, name, mate);

typedef struct Grown {
    tw_entity mate;
    char name[12];
    int64_t legs[3];
    int32_t age;
    double mass;
} Grown;
static const Grown grown_defaults = {.name = "nobody here", .legs = {9, 9, 9}, .age = 42};
TW_TYPE_DEFAULTS(Grown, grown_defaults, mate, name, legs, age, mass);

typedef struct Shrunk {
    int16_t legs[1];
    char name[4];
    int32_t mate;
} Shrunk;
TW_TYPE(Shrunk, legs, name, mate);

static const Old old = {1.5F, {-4, 5}, "Daisy", {7, 8}};

static void expect_grown(const Grown *grown)
{
    ck_assert(grown->mass == 1.5 && grown->age == 42 && tw_same(grown->mate, old.mate));
    ck_assert(grown->legs[0] == -4 && grown->legs[1] == 5 && grown->legs[2] == 9);
    ck_assert_str_eq(grown->name, "Daisy");
}

START_TEST(fields_are_added_reordered_and_widened_in_rows_and_in_commands)
{
    tw_register_type(before, AS_BODY(Old), 0);
    tw_register_type(after, AS_BODY(Grown), 0);
    start();

    const tw_entity settled = spawn_body(&old);
    const tw_entity pending = tw_spawn(before);
    tw_add_type(before, pending, body(before), &old, NULL);
    ok(migrate(0));
    ok(tw_submit(after));
    expect_grown(tw_get_type(after, settled, body(after)));
    expect_grown(tw_get_type(after, pending, body(after)));
}
END_TEST

START_TEST(the_items_of_a_buffer_are_converted)
{
    size_t count = 0;

    tw_register_type(before, AS_BODY(Old), TW_BUFFER);
    tw_register_type(after, AS_BODY(Grown), TW_BUFFER);
    start();

    const tw_entity entity = spawn_body(NULL);
    for (int i = 0; i < 500; i++)
        tw_append_type(before, entity, body(before), &old, 1);
    ok(migrate(0));

    const Grown *items = tw_buffer_type(after, entity, body(after), &count);
    ck_assert_uint_eq(count, 500);
    expect_grown(&items[0]);
    expect_grown(&items[499]);
}
END_TEST

START_TEST(all_that_would_be_dropped_is_named_unless_that_is_allowed)
{
    static const char *const losses[] = {"field \"mass\" of \"Body\"", "elements of field \"legs\"",
                                         "char[4] cannot hold", "from entity to int32"};

    tw_register_type(before, AS_BODY(Old), 0);
    tw_register_type(after, AS_BODY(Shrunk), 0);
    start();

    const tw_entity entity = spawn_body(&old);
    for (size_t i = 0; i < sizeof losses / sizeof *losses; i++)
        refused(after, migrate(0), losses[i]);
    ck_assert(!tw_exists(after, entity) && !*logged);
    ok(migrate(TW_ALLOW_DROPPING));
    for (size_t i = 0; i < sizeof losses / sizeof *losses; i++)
        assert_contains(logged, losses[i]);

    const Shrunk *shrunk = tw_get_type(after, entity, body(after));
    ck_assert(shrunk->legs[0] == -4 && shrunk->mate == 0);
    ck_assert_str_eq(shrunk->name, "Dai");
}
END_TEST

union number {
    int8_t int8;
    uint8_t uint8;
    int16_t int16;
    uint16_t uint16;
    int32_t int32;
    uint32_t uint32;
    int64_t int64;
    uint64_t uint64;
    float single;
    double real;
};

static const struct {
    tw_kind from, to;
    union number value, expected;
    bool fits;
} numbers[] = {
    {TW_INT8, TW_INT64, {.int8 = -128}, {.int64 = -128}, true},
    {TW_INT32, TW_UINT8, {.int32 = 255}, {.uint8 = 255}, true},
    {TW_INT32, TW_UINT8, {.int32 = 256}, {0}, false},
    {TW_INT64, TW_INT16, {.int64 = -32768}, {.int16 = -32768}, true},
    {TW_INT64, TW_INT16, {.int64 = -32769}, {0}, false},
    {TW_INT16, TW_UINT64, {.int16 = -1}, {0}, false},
    {TW_UINT16, TW_INT32, {.uint16 = 65535}, {.int32 = 65535}, true},
    {TW_UINT32, TW_INT32, {.uint32 = 1U << 31}, {0}, false},
    {TW_UINT64, TW_INT64, {.uint64 = UINT64_MAX}, {0}, false},
    {TW_UINT64, TW_DOUBLE, {.uint64 = UINT64_MAX}, {0}, false},
    {TW_UINT64, TW_FLOAT, {.uint64 = 1ULL << 63}, {.single = 0x1p63F}, true},
    {TW_INT64, TW_DOUBLE, {.int64 = INT64_MIN}, {.real = -0x1p63}, true},
    {TW_INT32, TW_FLOAT, {.int32 = (1 << 24) + 1}, {0}, false},
    {TW_DOUBLE, TW_FLOAT, {.real = 0.5}, {.single = 0.5F}, true},
    {TW_DOUBLE, TW_FLOAT, {.real = 0.1}, {0}, false},
    {TW_DOUBLE, TW_FLOAT, {.real = 1e300}, {0}, false},
    {TW_DOUBLE, TW_FLOAT, {.real = -HUGE_VAL}, {.single = -HUGE_VALF}, true},
    {TW_FLOAT, TW_INT8, {.single = -3}, {.int8 = -3}, true},
    {TW_FLOAT, TW_INT32, {.single = -0.5F}, {0}, false},
    {TW_FLOAT, TW_INT32, {.single = NAN}, {0}, false},
    {TW_DOUBLE, TW_UINT64, {.real = 0x1p64}, {0}, false},
    {TW_BOOL, TW_FLOAT, {.uint8 = 1}, {.single = 1}, true},
    {TW_UINT8, TW_BOOL, {.uint8 = 2}, {0}, false},
};

static void register_number(tw_context *tw, tw_kind kind)
{
    const uint32_t bytes = (uint32_t)tw_kind_size(kind);
    const tw_field field = {"n", kind, 0, bytes, 0};

    tw_register_type(
        tw, &(tw_type){sizeof(tw_type), bytes, bytes, 1, "Body", &field, NULL, NULL, 0}, 0);
}

START_TEST(a_number_converts_only_if_it_keeps_its_value)
{
    register_number(before, numbers[_i].from);
    register_number(after, numbers[_i].to);
    start();

    const tw_entity entity = spawn_body(&numbers[_i].value);
    if (!numbers[_i].fits)
        refused(after, migrate(0), "field \"n\" of \"Body\" has ");
    ok(migrate(numbers[_i].fits ? 0 : TW_ALLOW_DROPPING));
    ck_assert_mem_eq(tw_get_type(after, entity, body(after)),
                     numbers[_i].fits ? &numbers[_i].expected : &(union number){.uint64 = 0},
                     tw_kind_size(numbers[_i].to));
}
END_TEST

START_TEST(tables_join_when_a_component_is_dropped)
{
    tw_entity found[3];

    tw_component(before, Steer);
    tw_component(before, Position);
    tw_component(after, Position);
    start();

    const tw_entity plain = tw_spawn_with(before, tw_value(Position, &(Position){1, 0}));
    const tw_entity steered =
        tw_spawn_with(before, tw_value(Position, &(Position){2, 0}), tw_default(Steer));
    ok(tw_submit(before));
    tw_add(before, plain, Steer, &(Steer){1});
    tw_spawn_with(before, tw_default(Position), tw_default(Steer));
    refused(after, migrate(0), "component \"Steer\" (no plugin registers it)");
    ok(migrate(TW_ALLOW_DROPPING));
    ok(tw_submit(after));
    ck_assert_uint_eq(tw_find_all(after, "Position", found, 3), 3);
    ck_assert(tw_same(found[0], plain) && tw_same(found[1], steered));
    ck_assert_float_eq(tw_get(after, steered, Position)->x, 2);
}
END_TEST

START_TEST(a_tombstone_whose_cleanup_component_is_dropped_is_freed)
{
    tw_register_type(before, AS_BODY(Old), TW_CLEANUP);
    start();

    const tw_entity entity = spawn_body(&old);
    tw_destroy(before, entity);
    ok(tw_submit(before));
    ok(migrate(TW_ALLOW_DROPPING));
    ck_assert(tw_exists(before, entity) && !tw_exists(after, entity));
    ck_assert(tw_same(tw_spawn(after), (tw_entity){entity.index, entity.generation + 1}));
}
END_TEST

START_TEST(an_unknown_transient_component_goes_without_a_word)
{
    tw_register_type(before, AS_BODY(Old), TW_TRANSIENT);
    start();

    const tw_entity entity = spawn_body(&old);
    ok(migrate(0));
    ck_assert(tw_alive(after, entity) && !*logged);
}
END_TEST

START_TEST(a_new_singleton_is_added_and_a_removed_one_is_not)
{
    tw_component_with(before, Steer, TW_SINGLETON);
    tw_component_with(after, Steer, TW_SINGLETON);
    tw_register_type(after, AS_BODY(Grown), TW_SINGLETON);
    start();
    tw_remove(before, tw_global(before), Steer);
    ok(tw_submit(before));
    ok(migrate(0));
    ck_assert_ptr_null(tw_singleton(after, Steer));
    ck_assert_int_eq(((const Grown *)tw_get_type(after, tw_global(after), body(after)))->age, 42);
}
END_TEST

START_TEST(switches_are_not_lost_silently)
{
    tw_component_with(before, Steer, TW_ENABLEABLE);
    tw_component(after, Steer);
    start();

    const tw_entity entity = tw_spawn_with(before, tw_default(Steer));
    ok(migrate(0));
    tw_enable(before, entity, Steer, false);
    refused(after, migrate(0), "the switches of \"Steer\"");
}
END_TEST

START_TEST(a_change_of_nature_is_refused_even_if_dropping_is_allowed)
{
    static const char *const reasons[] = {"to or from a buffer", "exclude each other",
                                          "saved without one"};

    tw_component(before, Note);
    tw_tag(before, "Wet");
    tw_tag(before, "Dry");
    if (_i == 2)
        register_note(after, NOTE_SAVES, 0);
    else
        tw_component_with(after, Note, _i == 0 ? TW_BUFFER : 0);
    if (_i == 1)
        tw_partition(after, "Wet, Dry");
    start();
    tw_spawn_with(before, tw_default(Note), {tw_type_by_name(before, "Wet"), NULL},
                  {tw_type_by_name(before, "Dry"), NULL});
    refused(after, migrate(TW_ALLOW_DROPPING), reasons[_i]);
}
END_TEST

static void *state;

static tw_status find_old(tw_context *tw)
{
    *tw_state(tw, Old) = old;
    return TW_OK;
}

static tw_status find_grown(tw_context *tw)
{
    state = tw_state(tw, Grown);
    return TW_OK;
}

static void add_plugin(tw_world *world, const char *name, const tw_type *type,
                       tw_status (*init)(tw_context *))
{
    ok(tw_world_add_plugin(world,
                           TW_DESC(tw_plugin_desc, .sdk_version = TW_SDK_VERSION, .name = name,
                                   .version = "1", .state = type, .init = init)));
}

START_TEST(plugin_state_is_found_by_name_and_converted)
{
    add_plugin(worlds[0], "gone", TW_TYPE_OF(Old), NULL);
    add_plugin(worlds[0], "herd", TW_TYPE_OF(Old), find_old);
    add_plugin(worlds[1], "herd", TW_TYPE_OF(Grown), find_grown);
    start();
    refused(after, migrate(0), "the state of plugin \"gone\"");
    ok(migrate(TW_ALLOW_DROPPING));
    expect_grown(state);
}
END_TEST

static void load_text(const char *scene)
{
    ok(tw_load_scene_text(before, "scene", scene, strlen(scene), NULL));
    ok(tw_submit(before));
}

START_TEST(what_only_a_prefab_would_lose_is_named_too)
{
    tw_register_type(before, AS_BODY(Old), 0);
    tw_component(before, Steer);
    tw_register_type(after, AS_BODY(Shrunk), 0);
    start();
    load_text("{\"prefabs\": {\"cow\": {\"components\": {\"Body\": {}, \"Steer\": {}}}},"
              " \"entities\": {}}");
    refused(after, migrate(0), "field \"mass\" of \"Body\"");
    assert_contains(tw_error(after), "component \"Steer\"");
    ck_assert(!tw_has_prefab(after, "cow"));
    ok(migrate(TW_ALLOW_DROPPING));
    ck_assert(tw_has_prefab(after, "cow"));
    ok(tw_restore_snapshot(after, taken(after, TW_PORTABLE), 0));
}
END_TEST

START_TEST(a_refused_load_leaves_no_tag_of_its_scenes_behind)
{
    tw_component(before, Steer);
    start();
    load_text(
        "{\"entities\": {\"cow\": {\"tags\": [\"Brown\"], \"components\": {\"Steer\": {}}}}}");
    refused(after, migrate(0), "component \"Steer\"");
    ck_assert_ptr_null(tw_type_by_name(after, "Brown"));
    ok(migrate(TW_ALLOW_DROPPING));
    ck_assert_uint_eq(tw_find_all(after, "Brown", NULL, 0), 1);
}
END_TEST

TCase *migration_tests(void)
{
    TCase *tests = tcase_create("migration");

    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, fields_are_added_reordered_and_widened_in_rows_and_in_commands);
    tcase_add_test(tests, the_items_of_a_buffer_are_converted);
    tcase_add_test(tests, all_that_would_be_dropped_is_named_unless_that_is_allowed);
    tcase_add_loop_test(tests, a_number_converts_only_if_it_keeps_its_value, 0,
                        sizeof numbers / sizeof *numbers);
    tcase_add_test(tests, tables_join_when_a_component_is_dropped);
    tcase_add_test(tests, a_tombstone_whose_cleanup_component_is_dropped_is_freed);
    tcase_add_test(tests, an_unknown_transient_component_goes_without_a_word);
    tcase_add_test(tests, a_new_singleton_is_added_and_a_removed_one_is_not);
    tcase_add_test(tests, switches_are_not_lost_silently);
    tcase_add_loop_test(tests, a_change_of_nature_is_refused_even_if_dropping_is_allowed, 0, 3);
    tcase_add_test(tests, plugin_state_is_found_by_name_and_converted);
    tcase_add_test(tests, what_only_a_prefab_would_lose_is_named_too);
    tcase_add_test(tests, a_refused_load_leaves_no_tag_of_its_scenes_behind);
    return tests;
}
