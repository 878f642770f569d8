/* What TW_TYPE infers, and how components are known by name and layout. */
#include "lifecycle/fixture.h"

#include <string.h>

typedef enum { CALM, ANGRY } Mood;
typedef struct {
    int64_t i64;
    uint64_t u64;
    double real;
    tw_entity target;
    tw_entity friends[2];
    Position pos;
    float weights[3];
    Mood mood;
    int32_t i32;
    uint32_t u32;
    int16_t i16;
    uint16_t u16;
    int8_t i8;
    uint8_t u8;
    bool flag;
    char label[9];
} Everything;
typedef struct {
    float x;
    int32_t y;
} WrongKind;
typedef struct {
    float y, x;
} WrongOrder;
typedef struct {
    int32_t listed, unlisted;
} Partial;
typedef struct {
    int8_t small;
    int64_t large;
    int8_t last;
} Padded;
typedef struct {
    _Alignas(64) float lanes[16];
} Wide;
typedef struct {
    int32_t visits;
} Counter;

static const Counter ten_visits = {10};

TW_TYPE(Everything, i64, u64, real, target, friends, pos.x, pos.y, weights, mood, i32, u32, i16,
        u16, i8, u8, flag, label);
TW_TYPE(WrongKind, x, y);
TW_TYPE(WrongOrder, y, x);
TW_TYPE(Partial, listed);
TW_TYPE(Padded, small, large, last);
TW_TYPE(Wide, lanes);
TW_TYPE_DEFAULTS(Counter, ten_visits, visits);
TW_TYPE_AS(Place, Position, x, y);

static tw_type shared_types[2];

static void expect_field(const char *name, tw_kind kind, size_t offset, size_t bytes)
{
    const tw_field *field = tw_find_field(TW_TYPE_OF(Everything), name);

    ck_assert_msg(field && field->kind == kind && field->offset == offset && field->bytes == bytes,
                  "field %s", name);
}

static tw_status register_first(tw_context *tw)
{
    tw_register_type(tw, &shared_types[0], TW_ENABLEABLE);
    return TW_OK;
}

static tw_status register_second(tw_context *tw)
{
    tw_register_type(tw, &shared_types[1], TW_TRANSIENT);
    return TW_OK;
}

/* Two plugins register these types under the one name "Spot". */
static tw_status start_sharing(const tw_type *first, const tw_type *second)
{
    shared_types[0] = *first;
    shared_types[1] = *second;
    shared_types[0].name = shared_types[1].name = "Spot";
    add_plugin("alpha", register_first);
    add_plugin("beta", register_second);
    return tw_world_start(world);
}

START_TEST(scalar_kinds_are_inferred)
{
    expect_field("i8", TW_INT8, offsetof(Everything, i8), 1);
    expect_field("u8", TW_UINT8, offsetof(Everything, u8), 1);
    expect_field("i16", TW_INT16, offsetof(Everything, i16), 2);
    expect_field("u16", TW_UINT16, offsetof(Everything, u16), 2);
    expect_field("i32", TW_INT32, offsetof(Everything, i32), 4);
    expect_field("u32", TW_UINT32, offsetof(Everything, u32), 4);
    expect_field("i64", TW_INT64, offsetof(Everything, i64), 8);
    expect_field("u64", TW_UINT64, offsetof(Everything, u64), 8);
    expect_field("real", TW_DOUBLE, offsetof(Everything, real), 8);
    expect_field("flag", TW_BOOL, offsetof(Everything, flag), 1);
    expect_field("target", TW_ENTITY, offsetof(Everything, target), 8);
    expect_field("mood", TW_UINT32, offsetof(Everything, mood), 4);
}
END_TEST

START_TEST(arrays_text_and_nested_members_are_inferred)
{
    expect_field("weights", TW_FLOAT, offsetof(Everything, weights), 12);
    expect_field("friends", TW_ENTITY, offsetof(Everything, friends), 16);
    expect_field("label", TW_CHARS, offsetof(Everything, label), 9);
    expect_field("pos.y", TW_FLOAT, offsetof(Everything, pos.y), 4);
    ck_assert_ptr_null(tw_find_field(TW_TYPE_OF(Everything), "pos"));
    ck_assert_uint_eq(tw_kind_size(TW_ENTITY), sizeof(tw_entity));
    ck_assert_uint_eq(tw_kind_size((tw_kind)99), 0);
}
END_TEST

START_TEST(a_type_can_take_another_name)
{
    ck_assert_uint_ne(tw_component(host, Place), tw_find_id(host, "Position"));
    start();
    const tw_entity entity = tw_spawn_with(host, tw_value(Place, &(Position){1, 2}));

    ck_assert_float_eq(tw_get(host, entity, Place)->y, 2);
    ck_assert(!tw_has(host, entity, Position));
}
END_TEST

static const char *const bad_names[] = {"a b", "a,b", "a\tb", "a\x7f", "a\xc2\x9b", "mut"};

START_TEST(a_name_that_would_upset_a_query_or_a_terminal_is_refused)
{
    ck_assert_uint_ne(tw_tag(host, "\xc2\xa1ol\xc3\xa9"), 0);
    ck_assert_uint_eq(tw_tag(host, bad_names[_i]), 0);
    expect_failure("cannot name a type");
}
END_TEST

START_TEST(everything_works_by_run_time_name_and_id)
{
    start();
    const tw_id id = tw_find_id(host, "Mass");
    const tw_type *type = tw_type_by_id(host, id);
    const tw_entity entity = tw_spawn(host);

    ck_assert_uint_lt(id, tw_id_limit(host));
    ck_assert_ptr_eq(type, tw_type_by_name(host, "Mass"));
    tw_add_type(host, entity, type, &(float){4}, NULL);
    submit();
    ck_assert_ptr_eq(tw_get_type(host, entity, type), tw_get(host, entity, Mass));
    ck_assert_float_eq(tw_get(host, entity, Mass)->kg, 4);
    ck_assert_uint_eq(tw_find_id(host, "Absent"), 0);
    ck_assert_ptr_null(tw_type_by_name(host, "Absent"));
    ck_assert_ptr_null(tw_type_by_id(host, 0));
    ck_assert_ptr_null(tw_type_by_id(host, tw_id_limit(host)));
    ck_assert_uint_eq(tw_component_flags_of(host, 9999), 0);
}
END_TEST

START_TEST(one_descriptor_serves_worlds_that_number_it_differently)
{
    tw_world *other = tw_world_new(NULL);
    tw_context *there = tw_world_context(other);

    ck_assert_uint_ne(tw_component(there, Mass), tw_find_id(host, "Mass"));
    ck_assert_int_eq(tw_world_start(other), TW_OK);
    start();
    const tw_entity far = tw_spawn_with(there, tw_value(Mass, &(Mass){5}));
    const tw_entity near = tw_spawn_with(host, tw_value(Mass, &(Mass){6}));

    ck_assert_float_eq(tw_get(there, far, Mass)->kg, 5);
    ck_assert_float_eq(tw_get(host, near, Mass)->kg, 6);
    tw_world_free(other);
}
END_TEST

START_TEST(the_host_copies_a_registered_descriptor)
{
    char name[] = "Built";
    char field_name[] = "n";
    int32_t fallback = 7;
    tw_field field = {field_name, TW_INT32, 0, 4, 0};
    const tw_id id = tw_register_type(
        host, &(tw_type){sizeof(tw_type), 4, 4, 1, name, &field, &fallback, NULL, 0}, 0);

    name[0] = field_name[0] = 'X';
    memset(&fallback, 0, sizeof fallback);
    memset(&field, 0, sizeof field);
    start();
    const tw_type *type = tw_type_by_id(host, id);
    const tw_entity entity = tw_spawn_parts(host, &(tw_part){type, NULL}, 1, NULL);

    ck_assert_str_eq(type->name, "Built");
    ck_assert_str_eq(type->fields[0].name, "n");
    ck_assert_int_eq(*(const int32_t *)tw_get_type(host, entity, type), 7);
}
END_TEST

START_TEST(values_keep_their_alignment)
{
    tw_entity entities[3];

    tw_component(host, Wide);
    start();
    tw_spawn_many(host, 3, entities, tw_default(Value), tw_default(Wide));
    ck_assert_uint_eq((uintptr_t)tw_get(host, entities[1], Wide) % 64, 0);
    submit();
    ck_assert_uint_eq((uintptr_t)tw_get(host, entities[2], Wide) % 64, 0);
}
END_TEST

START_TEST(unlisted_bytes_get_a_warning)
{
    tw_component(host, Partial);
    start();
    assert_contains(logged(), "warning");
    assert_contains(logged(), "Partial");
}
END_TEST

START_TEST(padding_and_transient_components_get_no_warning)
{
    tw_component(host, Padded);
    tw_component_with(host, Partial, TW_TRANSIENT);
    start();
    ck_assert_ptr_null(strstr(logged(), "Padded"));
    ck_assert_ptr_null(strstr(logged(), "Partial"));
}
END_TEST

START_TEST(two_plugins_share_a_component_and_its_flags)
{
    ck_assert_int_eq(start_sharing(TW_TYPE_OF(Position), TW_TYPE_OF(Place)), TW_OK);
    ck_assert_uint_eq(tw_component_flags_of(host, tw_find_id(host, "Spot")),
                      TW_ENABLEABLE | TW_TRANSIENT);
}
END_TEST

START_TEST(a_clash_of_kinds_names_both_plugins_and_the_field)
{
    ck_assert_int_eq(start_sharing(TW_TYPE_OF(Position), TW_TYPE_OF(WrongKind)), TW_BAD_INPUT);
    expect_failure("Spot", "alpha", "beta", "\"y\"");
}
END_TEST

START_TEST(a_clash_of_offsets_names_both_plugins)
{
    ck_assert_int_eq(start_sharing(TW_TYPE_OF(Position), TW_TYPE_OF(WrongOrder)), TW_BAD_INPUT);
    expect_failure("Spot", "alpha", "beta", "field");
}
END_TEST

START_TEST(a_tag_clashes_with_a_component_of_its_name)
{
    ck_assert_int_eq(start_sharing(TW_TYPE_OF(Enemy), TW_TYPE_OF(Position)), TW_BAD_INPUT);
    expect_failure("Spot", "alpha", "beta");
}
END_TEST

START_TEST(all_plugins_must_agree_that_a_type_is_a_buffer)
{
    ck_assert_uint_eq(tw_component(host, Item), 0);
    ck_assert_int_ne(tw_world_start(world), TW_OK);
    expect_failure("Item", "buffer");
}
END_TEST

START_TEST(a_field_outside_its_type_is_refused)
{
    const tw_field field = {"far", TW_INT32, 4, 4, 0};

    ck_assert_uint_eq(
        tw_register_type(host, &(tw_type){sizeof(tw_type), 4, 4, 1, "Bad", &field, NULL, NULL, 0},
                         0),
        0);
    expect_failure("Bad", "far");
}
END_TEST

static tw_status query_spot(tw_context *tw)
{
    return tw_system(tw, "look", TW_FIXED, "Spot", record_enter);
}

START_TEST(names_in_queries_resolve_after_every_init)
{
    add_plugin("early", query_spot);
    ck_assert_int_eq(start_sharing(TW_TYPE_OF(Place), TW_TYPE_OF(Place)), TW_OK);
    tw_spawn_parts(host, &(tw_part){tw_type_by_name(host, "Spot"), NULL}, 1, NULL);
    step();
    expect_trace("enter");
}
END_TEST

START_TEST(a_name_that_no_plugin_registers_fails_the_load)
{
    add_plugin("early", query_spot);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    expect_failure("Spot", "early.look");
}
END_TEST

static void visit(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    trace("%d", tw_state(tw, Counter)->visits++);
}

static tw_status count_visits(tw_context *tw)
{
    return tw_system(tw, "visit", TW_FIXED, NULL, visit);
}

START_TEST(plugin_state_starts_as_its_defaults_in_each_world)
{
    const tw_plugin_desc plugin = {sizeof plugin,       TW_SDK_VERSION, "counter", "1",
                                   TW_TYPE_OF(Counter), count_visits,   NULL,      NULL};
    tw_world *other = tw_world_new(NULL);

    tw_world_add_plugin(world, &plugin);
    tw_world_add_plugin(other, &plugin);
    start();
    tw_world_start(other);
    step();
    step();
    tw_world_step(other);
    expect_trace("10 11 10");
    tw_world_free(other);
}
END_TEST

TCase *reflection_cases(void)
{
    TCase *cases = world_case("reflection");

    tcase_add_test(cases, scalar_kinds_are_inferred);
    tcase_add_test(cases, arrays_text_and_nested_members_are_inferred);
    tcase_add_test(cases, a_type_can_take_another_name);
    tcase_add_loop_test(cases, a_name_that_would_upset_a_query_or_a_terminal_is_refused, 0,
                        sizeof bad_names / sizeof *bad_names);
    tcase_add_test(cases, everything_works_by_run_time_name_and_id);
    tcase_add_test(cases, one_descriptor_serves_worlds_that_number_it_differently);
    tcase_add_test(cases, the_host_copies_a_registered_descriptor);
    tcase_add_test(cases, values_keep_their_alignment);
    tcase_add_test(cases, unlisted_bytes_get_a_warning);
    tcase_add_test(cases, padding_and_transient_components_get_no_warning);
    tcase_add_test(cases, two_plugins_share_a_component_and_its_flags);
    tcase_add_test(cases, a_clash_of_kinds_names_both_plugins_and_the_field);
    tcase_add_test(cases, a_clash_of_offsets_names_both_plugins);
    tcase_add_test(cases, a_tag_clashes_with_a_component_of_its_name);
    tcase_add_test(cases, all_plugins_must_agree_that_a_type_is_a_buffer);
    tcase_add_test(cases, a_field_outside_its_type_is_refused);
    tcase_add_test(cases, names_in_queries_resolve_after_every_init);
    tcase_add_test(cases, a_name_that_no_plugin_registers_fails_the_load);
    tcase_add_test(cases, plugin_state_starts_as_its_defaults_in_each_world);
    return cases;
}
