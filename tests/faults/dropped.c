/* What becomes of large owned values whose command finds no memory. */
#include "faults/faults.h"
#include "support/allocator.h"

#include <string.h>

enum { COUNT = 3 };

typedef struct Crate {
    _Alignas(64) uint8_t cargo[64 * 1024];
} Crate;

TW_TYPE(Crate, cargo);

static Crate crates[COUNT];
static tw_entity entities[COUNT];
static int releases[COUNT];

/* It clears the value, as a hook may, so it must not be given the caller's own. */
static void release(tw_context *tw TW_UNUSED, void *value)
{
    const size_t index = ((const Crate *)value)->cargo[0] - 1U;

    ck_assert_uint_eq((uintptr_t)value % _Alignof(Crate), 0);
    ck_assert_uint_lt(index, COUNT);
    ck_assert(memcmp(value, &crates[index], sizeof(Crate)) == 0);
    releases[index]++;
    memset(value, 0, sizeof(Crate));
}

static void add_together(tw_context *tw)
{
    tw_add_many(tw, entities, COUNT, Crate, crates);
}

static void add_one_by_one(tw_context *tw)
{
    for (size_t i = 0; i < COUNT; i++)
        tw_add(tw, entities[i], Crate, &crates[i]);
}

static void spawn_together(tw_context *tw)
{
    tw_spawn_many(tw, COUNT, NULL, {TW_TYPE_OF(Crate), crates});
}

static void spawn_one_by_one(tw_context *tw)
{
    for (size_t i = 0; i < COUNT; i++)
        tw_spawn_with(tw, {TW_TYPE_OF(Crate), &crates[i]});
}

static void (*const commands[])(tw_context *tw) = {add_together, add_one_by_one, spawn_together,
                                                   spawn_one_by_one};

START_TEST(a_large_value_is_released_once_though_there_is_no_memory)
{
    allocator_install(SIZE_MAX);

    tw_world *world = tw_world_new(&logging_options);
    tw_context *tw = tw_world_context(world);

    tw_register_component(
        tw, TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Crate), .release = release));
    assert_ok(tw_world_start(world));
    for (size_t i = 0; i < COUNT; i++) {
        entities[i] = tw_spawn(tw);
        memset(&crates[i], (int)i + 1, sizeof crates[i]);
    }
    assert_ok(tw_submit(tw));
    allocator_refuse(1, true);
    commands[_i](tw);
    ck_assert_int_eq(tw_world_step(world), TW_NO_MEMORY);
    tw_world_free(world);
    for (size_t i = 0; i < COUNT; i++) {
        ck_assert_int_eq(releases[i], 1);
        ck_assert_uint_eq(crates[i].cargo[0], i + 1);
    }
    ck_assert_uint_eq(allocator_bytes(), 0);
}
END_TEST

TCase *dropped_case(void)
{
    TCase *tests = tcase_create("dropped values");

    tcase_add_loop_test(tests, a_large_value_is_released_once_though_there_is_no_memory, 0,
                        sizeof commands / sizeof *commands);
    return tests;
}
