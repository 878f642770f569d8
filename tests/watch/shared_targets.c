/* A system with many rows to each target reads a copy of the targets. A query object never does, so
 * the two are compared. */
#include "watch/watched.h"

enum { TARGETS = 120, ROWS = 3000, MATCHED_AHEAD = 256 };

/* A link that is not alone in its component. */
typedef struct {
    int32_t range;
    tw_entity who;
} Aim;

TW_TYPE(Aim, range, who);

struct sight {
    tw_entity entity;
    int32_t number;
    uint32_t place; /* in its batch */
};

static const uint32_t storages[] = {
    0, TW_ENABLEABLE, TW_CLEANUP, TW_SPARSE, TW_SPARSE | TW_ENABLEABLE,
};
static const char *const queries[] = {
    "Cell via Target.who",
    "Cell via Aim.who",
    "Target, Cell via parent",
    "Target, ?Cell via Target.who",
    "Target, !Enemy via Aim.who, Cell via Target.who",
    "Value via Aim.who, Cell via Target.who",
};
enum {
    STORAGES = sizeof storages / sizeof *storages,
    QUERIES = sizeof queries / sizeof *queries,
};

static tw_entity targets[TARGETS];
static struct sight seen[ROWS], expected[ROWS];
static size_t seen_count;
static size_t bytes_before, bytes_taken;
static bool refuses_memory;
static void (*meddle)(tw_context *tw);

static void begin(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    seen_count = 0;
    bytes_before = allocator_bytes();
    if (refuses_memory)
        allocator_refuse(1, false);
}

static size_t note_batch(const tw_batch *batch, struct sight *sights, size_t count)
{
    const Cell *cells = tw_read_via(batch, Cell);

    for (uint32_t i = 0; i < batch->count && count + i < ROWS; i++)
        sights[count + i] = (struct sight){batch->entities[i], cells ? cells[i].number : -1, i};
    return count + batch->count;
}

static void look(tw_context *tw, const tw_batch *batch)
{
    const bool is_first = !seen_count;

    if (is_first)
        bytes_taken = allocator_bytes() - bytes_before;
    seen_count = note_batch(batch, seen, seen_count);
    if (is_first && meddle)
        meddle(tw);
}

/* In several tables. Of each ten, one is dead, one has given its index to another entity, one lacks
 * the component, and one has that switched off if it can. */
static void spawn_targets(uint32_t storage)
{
    for (int i = 0; i < TARGETS; i++) {
        targets[i] = spawn_value(i);
        if (i % 10 != 3)
            tw_add(host, targets[i], Cell, &(Cell){i});
        if (i % 7 == 0)
            tw_add(host, targets[i], Enemy, NULL);
        if (i % 20 == 1) /* it will leave a tombstone */
            tw_add(host, targets[i], Slot, NULL);
    }
    submit();
    for (int i = 2; i < TARGETS; i += 10) {
        tw_destroy(host, targets[i]);
        submit();
        spawn_in_cell(i, -i);
    }
    for (int i = 4; (storage & TW_ENABLEABLE) && i < TARGETS; i += 10)
        tw_enable(host, targets[i], Cell, false);
}

static void spawn_rows(void)
{
    const tw_entity odd[] = {
        tw_null(),
        tw_global(host),
        {targets[3].index, UINT32_MAX},
        {targets[3].index, 0},
        {targets[0].index, targets[0].generation + (1U << 31)},
        {UINT32_MAX, 1},
    };

    for (size_t i = 0; i < ROWS; i++) {
        const tw_entity target = targets[i * 37 % TARGETS];
        const tw_entity who = i % 41 ? target : odd[i / 41 % (sizeof odd / sizeof *odd)];
        const tw_entity row = tw_spawn_with(host, tw_value(Target, &(Target){who}),
                                            tw_value(Aim, &(Aim){1, targets[i * 11 % TARGETS]}));

        if (i % 3 == 0)
            tw_add(host, row, Hidden, NULL);
        if (tw_alive(host, target) && i * 37 % 10 != 1)
            tw_set_parent(host, row, target);
    }
    for (int i = 1; i < TARGETS; i += 10)
        tw_destroy(host, targets[i]);
    submit();
}

static void start_looking_in(tw_phase phase, uint32_t storage, const char *query)
{
    refuses_memory = false;
    meddle = NULL;
    tw_component_with(host, Cell, storage);
    tw_link(host, Target, who, TW_LINK_KEEP);
    tw_link(host, Aim, who, TW_LINK_KEEP);
    tw_register_system(host, TW_DESC(tw_system_desc, .name = "look", .phase = phase, .query = query,
                                     .begin = begin, .run = look));
    start();
    spawn_targets(storage);
    spawn_rows();
}

static void start_looking(uint32_t storage, const char *query)
{
    start_looking_in(TW_FIXED, storage, query);
}

static size_t list_expected(const char *terms)
{
    tw_query *query = tw_query_new(host, terms);
    size_t count = 0;

    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch))
        count = note_batch(batch, expected, count);
    tw_query_free(host, query);
    ck_assert_uint_gt(count, ROWS / 4);
    return count;
}

static void expect_what_a_query_sees(const char *terms)
{
    ck_assert_uint_eq(seen_count, list_expected(terms));
    ck_assert(memcmp(seen, expected, seen_count * sizeof *seen) == 0);
}

static void expect_a_copy(void)
{
    ck_assert_uint_ge(bytes_taken, TARGETS * sizeof(Cell));
}

START_TEST(a_system_sees_what_a_query_does) /* for each query and storage */
{
    const char *terms = queries[_i / STORAGES];

    start_looking(storages[_i % STORAGES], terms);
    step();
    expect_a_copy();
    expect_what_a_query_sees(terms);

    tw_edit(host, targets[5], Cell)->number = 555;
    tw_remove(host, targets[6], Cell);
    tw_add(host, targets[13], Cell, &(Cell){1313});
    submit();
    step();
    expect_what_a_query_sees(terms);
}
END_TEST

static void edit_target(tw_context *tw)
{
    tw_edit(tw, targets[5], Cell)->number = 555;
}

static void switch_target_off(tw_context *tw)
{
    tw_enable(tw, targets[5], Cell, false);
}

static void switch_target_on(tw_context *tw)
{
    tw_enable(tw, targets[4], Cell, true);
}

static void spawn_many_targets(tw_context *tw)
{
    static tw_entity spawned[4 * ROWS];

    tw_spawn_many(tw, sizeof spawned / sizeof *spawned, spawned, tw_default(Cell));
}

START_TEST(what_a_system_does_in_its_first_batch_counts_for_later_rows) /* dense, and sparse */
{
    static void (*const deeds[])(tw_context *) = {edit_target, switch_target_off, switch_target_on,
                                                  spawn_many_targets};
    const char *terms = "Target, ?Cell via Target.who";
    size_t wrong = 0;

    start_looking(TW_ENABLEABLE | (_i % 2 ? TW_SPARSE : 0), terms);
    meddle = deeds[_i / 2];
    step();
    expect_a_copy();
    ck_assert_uint_eq(seen_count, list_expected(terms));
    for (size_t i = MATCHED_AHEAD; i < seen_count; i++)
        wrong += memcmp(&seen[i], &expected[i], sizeof *seen) != 0;
    ck_assert_uint_eq(wrong, 0);
}
END_TEST

START_TEST(a_local_entity_finds_its_local_target) /* dense, and sparse */
{
    start_looking_in(TW_UPDATE, _i ? TW_SPARSE : 0, queries[0]);

    const tw_entity target =
        tw_spawn_with(host, tw_default(tw_local), tw_value(Cell, &(Cell){777}));
    tw_spawn_with(host, tw_default(tw_local), tw_value(Target, &(Target){target}));
    submit();
    ck_assert_int_eq(tw_world_tick(world, 0.01), TW_OK);
    expect_a_copy();
    expect_what_a_query_sees(queries[0]);
    ck_assert_int_eq(seen[seen_count - 1].number, 777);
}
END_TEST

START_TEST(a_system_does_without_the_copy_if_there_is_no_memory)
{
    start_looking(0, queries[0]);
    refuses_memory = true;
    step();
    ck_assert(allocator_has_refused());
    ck_assert_uint_eq(bytes_taken, 0);
    expect_what_a_query_sees(queries[0]);
}
END_TEST

START_TEST(the_copy_is_given_up_once_the_targets_are_in_many_tables)
{
    enum { TAGS = 6 };
    const tw_type *const tags[TAGS] = {TW_TYPE_OF(Ghost), TW_TYPE_OF(Confused), TW_TYPE_OF(Hidden),
                                       TW_TYPE_OF(Mass),  TW_TYPE_OF(Position), TW_TYPE_OF(Light)};

    start_looking(0, queries[0]);
    step();
    expect_a_copy();
    for (int i = 0; i < TARGETS; i++) {
        for (int tag = 0; tag < TAGS; tag++) {
            if (i >> tag & 1)
                tw_add_type(host, targets[i], tags[tag], NULL, NULL);
        }
    }
    submit();
    step();
    ck_assert_int_lt((ptrdiff_t)bytes_taken, 0);
    expect_what_a_query_sees(queries[0]);
}
END_TEST

START_TEST(compacting_frees_the_copy)
{
    start_looking(0, queries[0]);
    step();
    tw_compact(host);
    step();
    expect_a_copy();
    expect_what_a_query_sees(queries[0]);
}
END_TEST

TCase *shared_targets_cases(void)
{
    TCase *cases = world_case("shared targets");

    tcase_add_loop_test(cases, a_system_sees_what_a_query_does, 0, QUERIES * STORAGES);
    tcase_add_loop_test(cases, what_a_system_does_in_its_first_batch_counts_for_later_rows, 0, 8);
    tcase_add_loop_test(cases, a_local_entity_finds_its_local_target, 0, 2);
    tcase_add_test(cases, a_system_does_without_the_copy_if_there_is_no_memory);
    tcase_add_test(cases, the_copy_is_given_up_once_the_targets_are_in_many_tables);
    tcase_add_test(cases, compacting_frees_the_copy);
    return cases;
}
