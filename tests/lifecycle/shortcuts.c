/* Requests that repeat the last one skip its checks, inline or not, and change nothing by that. */
#include "lifecycle/fixture.h"

#include <string.h>
#include <tickwell/diagnose.h>
#include <tickwell/introspect.h>
#include <xxhash.h>

typedef struct {
    char text[7];
} Odd;
typedef struct {
    double cells[9];
} Wide;

TW_TYPE(Odd, text);
TW_TYPE(Wide, cells);

/* Checked calls come from two sites in turn, so that none repeats the one before. */
typedef enum { CHECKED, FUNCTIONS, MACROS } call_form;

enum { KINDS = 13, LONGEST = 70, ROUNDS = 150, KEPT = 256 };

static call_form form;
static uint64_t digest;
static uint32_t dice;
static tw_entity kept[KEPT];
static tw_snapshot *snapshot;

static uint32_t draw(uint32_t limit)
{
    dice = dice * 1664525U + 1013904223U;
    return (dice >> 8) % limit;
}

static void note(const void *bytes, size_t size)
{
    digest = XXH3_64bits_withSeed(bytes, size, digest);
}

static const char *site(void)
{
    static const char *const sites[] = {"a.c:1", "a.c:2"};
    static size_t turn;

    return sites[form == CHECKED ? turn++ % 2 : 0];
}

#define SPAWN(tw, ...)                               \
    (form == MACROS ? tw_spawn_with(tw, __VA_ARGS__) \
                    : tw_spawn_parts(tw, TW_PARTS_(__VA_ARGS__), site()))
#define DESTROY(tw, entity) \
    (form == MACROS ? tw_destroy(tw, entity) : tw_destroy_entity(tw, entity, site()))
#define ADD(tw, entity, T, value)                  \
    (form == MACROS ? tw_add(tw, entity, T, value) \
                    : tw_add_type(tw, entity, TW_TYPE_OF(T), value, site()))
#define REMOVE(tw, entity, T) \
    (form == MACROS ? tw_remove(tw, entity, T) : tw_remove_type(tw, entity, TW_TYPE_OF(T), site()))
#define POST(tw, target, T, value)                     \
    (form == MACROS ? tw_post_to(tw, target, T, value) \
                    : tw_post_type(tw, target, TW_TYPE_OF(T), value, site()))

static void request(tw_context *tw, uint32_t kind)
{
    const int32_t n = (int32_t)draw(1000);
    const Value value = {n};
    const Odd odd = {{(char)('a' + n % 26), 'b', 'c', 'd', 'e', (char)('a' + n % 7)}};
    const Wide wide = {.cells = {[0] = n, [8] = -n}};
    const Mass *mass = draw(4) ? &(Mass){(float)n} : NULL;
    tw_entity *entity = &kept[draw(KEPT)];

    if (kind == 0)
        *entity = SPAWN(tw, tw_value(Value, &value), tw_default(Enemy));
    else if (kind == 1)
        *entity = SPAWN(tw, tw_value(Odd, &odd), tw_value(Wide, &wide), tw_value(Mass, mass));
    else if (kind == 2)
        *entity = SPAWN(tw, tw_value(Light, &(Light){n}), tw_value(Value, &value));
    else if (kind == 3)
        ADD(tw, *entity, Odd, &odd);
    else if (kind == 4)
        ADD(tw, *entity, Wide, &wide);
    else if (kind == 5)
        ADD(tw, *entity, Mass, mass);
    else if (kind == 6)
        ADD(tw, *entity, Ghost, NULL);
    else if (kind == 7)
        REMOVE(tw, *entity, Mass);
    else if (kind == 8)
        note(&(bool){DESTROY(tw, *entity)}, sizeof(bool));
    else if (kind == 9)
        POST(tw, tw_null(), Wide, &wide);
    else if (kind == 10)
        POST(tw, *entity, Mass, mass);
    else if (kind == 11)
        POST(tw, *entity, Ghost, NULL);
    else
        tw_add_many(tw, entity, 1, Value, &value);
    note(entity, sizeof *entity);
    note(&(bool){tw_enabled(tw, *entity, Light)}, sizeof(bool));
}

static void request_runs(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    for (uint32_t runs = 1 + draw(6); runs > 0; runs--) {
        const uint32_t kind = draw(KINDS);

        for (uint32_t left = 1 + draw(LONGEST); left > 0; left--)
            request(tw, kind);
    }
}

static void note_events(tw_context *tw TW_UNUSED, const tw_events *events)
{
    note(events->type->name, strlen(events->type->name));
    if (events->payloads)
        note(events->payloads, events->type->bytes);
    if (events->targets)
        note(events->targets, sizeof *events->targets);
}

/* Requests come from a system, and from outside one on both sides of a snapshot or a restore. */
static uint64_t play(call_form how, uint32_t seed)
{
    reopen_world(NULL);
    form = how;
    dice = seed;
    digest = 0;
    memset(kept, 0, sizeof kept);
    tw_component(host, Odd);
    tw_component(host, Wide);
    tw_on(host, Wide, note_events);
    tw_on(host, Mass, note_events);
    tw_on(host, Ghost, note_events);
    tw_system(host, "request", TW_FIXED, NULL, request_runs);
    start();
    snapshot = tw_snapshot_new(host);
    for (int round = 0; round < ROUNDS; round++) {
        request_runs(host, NULL);
        if (round % 10 == 3)
            ck_assert_int_eq(tw_take_snapshot(host, snapshot, 0), TW_OK);
        else if (round % 10 == 6)
            ck_assert_int_eq(tw_restore_snapshot(host, snapshot, 0), TW_OK);
        else if (round % 10 == 9)
            ck_assert_int_eq(tw_compact(host), TW_OK);
        request_runs(host, NULL);
        step();
        note(&(uint64_t){tw_checksum(host)}, sizeof(uint64_t));
    }
    ck_assert_uint_gt(tw_entity_count(host), KEPT);
    tw_snapshot_free(host, snapshot);
    return digest;
}

START_TEST(repeated_requests_agree_with_checked_ones)
{
    const uint64_t checked = play(CHECKED, (uint32_t)_i);

    ck_assert_uint_eq(play(FUNCTIONS, (uint32_t)_i), checked);
    ck_assert_uint_eq(play(MACROS, (uint32_t)_i), checked);
}
END_TEST

static uint32_t only_kind;

static void request_once(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    request(tw, only_kind);
}

START_TEST(a_callback_cannot_repeat_what_only_the_last_one_may_do)
{
    static const uint32_t kinds[] = {0, 3, 7, 9};

    only_kind = kinds[_i];
    form = MACROS;
    tw_component(host, Odd);
    tw_component(host, Wide);
    tw_event(host, Wide);
    tw_system(host, "forbidden", TW_INPUT, NULL, request_once);
    start();
    request_once(host, NULL);
    tw_world_step(world);
    expect_failure("forbidden", "an input system");
}
END_TEST

static void remove_mass(tw_context *tw, tw_entity entity)
{
    tw_remove(tw, entity, Mass);
}

static void remove_from_global(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    remove_mass(tw, tw_global(tw));
}

static void remove_from_null(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    remove_mass(tw, tw_null());
}

START_TEST(a_repeat_from_another_system_has_its_own_author)
{
    reopen_world(TW_DESC(tw_world_desc, .flags = TW_STRICT));
    tw_system(host, "first", TW_FIXED, NULL, remove_from_global);
    tw_system(host, "second", TW_FIXED, NULL, remove_from_null);
    start();
    tw_world_step(world);
    expect_failure("second", "is null");
}
END_TEST

static void post_values(int32_t count)
{
    for (int32_t n = 0; n < count; n++)
        tw_post(host, Value, &(Value){n});
}

START_TEST(an_aid_that_is_switched_on_between_like_posts_sees_the_later_ones)
{
    tw_event(host, Value);
    start();
    post_values(100);
    ck_assert_int_eq(tw_diagnose(host, TW_KEEP_EVENTS), TW_OK);
    post_values(2);
    ck_assert_uint_eq(tw_each_event(host, NULL, NULL), 2);
}
END_TEST

/* False once the restore needs fewer allocations than `number`. */
static bool spawn_around_a_refused_restore(size_t number)
{
    enum { SAVED = 1000 };

    reopen_world(NULL);
    start();
    snapshot = tw_snapshot_new(host);
    tw_spawn_many(host, SAVED, NULL, tw_default(Value));
    ck_assert_int_eq(tw_take_snapshot(host, snapshot, 0), TW_OK);
    submit();
    tw_destroy_all(host, tw_query_new(host, "Value"));
    tw_compact(host);
    spawn_value(1);

    allocator_refuse(number, false);
    const bool refused = tw_restore_snapshot(host, snapshot, 0) != TW_OK;
    allocator_refuse(0, false);
    if (refused) {
        const tw_entity second = spawn_value(2);

        ck_assert_int_eq(tw_get(host, second, Value)->n, 2);
        submit();
        ck_assert_int_eq(tw_get(host, second, Value)->n, 2);
        ck_assert_uint_eq(count_of("Value"), 2);
    }
    tw_snapshot_free(host, snapshot);
    return refused;
}

/* It may have moved the staged rows and the free handles, to make room for what never came. */
START_TEST(a_spawn_can_be_repeated_after_a_refused_restore)
{
    size_t number = 1;

    while (spawn_around_a_refused_restore(number))
        number++;
    ck_assert_uint_gt(number, 3);
}
END_TEST

enum { VICTIMS = 8 };

static bool destroy(tw_context *tw, tw_entity entity)
{
    return tw_destroy(tw, entity);
}

/* With room in the buffer, all but the first are repeats. */
static void start_with_victims(void)
{
    start();
    tw_spawn_many(host, KEPT, kept, tw_default(Position));
    tw_destroy_many(host, kept, KEPT);
    submit();
    tw_spawn_many(host, VICTIMS, kept, tw_default(Value));
    submit();
}

static void destroy_victims(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    for (size_t i = 0; i < VICTIMS; i++) {
        const tw_entity stale = {kept[i].index, kept[i].generation - 1};

        ck_assert(!i || !destroy(tw, stale));
        ck_assert(destroy(tw, kept[i]));
        ck_assert(!destroy(tw, kept[i]) && !destroy(tw, kept[0]));
        ck_assert(!destroy(tw, tw_global(tw)) && !destroy(tw, tw_null()));
    }
}

START_TEST(only_the_first_of_repeated_destroys_is_saved)
{
    start_with_victims();
    snapshot = tw_snapshot_new(host);
    destroy_victims(host, NULL);
    ck_assert_int_eq(tw_take_snapshot(host, snapshot, TW_PORTABLE), TW_OK);

    size_t size = 0;
    const void *bytes = tw_snapshot_bytes(snapshot, &size);
    tw_snapshot *copy = tw_snapshot_new(host);
    ck_assert_int_eq(tw_snapshot_from_bytes(host, copy, bytes, size), TW_OK);
    ck_assert_int_eq(tw_restore_snapshot(host, copy, 0), TW_OK);
    ck_assert_uint_eq(count_of("Value"), VICTIMS);
    submit();
    ck_assert_uint_eq(count_of("Value"), 0);
}
END_TEST

static void destroy_again(tw_context *tw, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        trace("%d", destroy(tw, batch->entities[i]));
}

START_TEST(a_job_sees_the_repeated_destroys_of_an_earlier_system)
{
    tw_system(host, "first", TW_FIXED, NULL, destroy_victims);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "again", .query = "Value",
                                     .run = destroy_again, .flags = TW_PARALLEL));
    start_with_victims();
    step();
    expect_trace("0 0 0 0 0 0 0 0");
}
END_TEST

TCase *shortcuts_cases(void)
{
    TCase *cases = world_case("shortcuts");

    tcase_add_loop_test(cases, repeated_requests_agree_with_checked_ones, 0, 4);
    tcase_add_loop_test(cases, a_callback_cannot_repeat_what_only_the_last_one_may_do, 0, 4);
    tcase_add_test(cases, a_repeat_from_another_system_has_its_own_author);
    tcase_add_test(cases, an_aid_that_is_switched_on_between_like_posts_sees_the_later_ones);
    tcase_add_test(cases, a_spawn_can_be_repeated_after_a_refused_restore);
    tcase_add_test(cases, only_the_first_of_repeated_destroys_is_saved);
    tcase_add_test(cases, a_job_sees_the_repeated_destroys_of_an_earlier_system);
    return cases;
}
