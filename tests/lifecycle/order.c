/* Fast paths, compaction and debug hooks change no row order, handle or event. */
#include "lifecycle/fixture.h"

#include <xxhash.h>

typedef enum { ONE_BY_ONE, AS_ARRAYS, AS_QUERIES } call_form;

typedef struct {
    call_form form;
    bool compact;
    bool hook;
    bool unobserved;
} variant;

/* Digests, in order, of the handles issued with the rows after each submission, and of events. */
typedef struct {
    uint64_t rows;
    uint64_t events;
} history;

enum { MOST = 4096, ROUNDS = 40, SEEDS = 25 };

static history seen;
static uint64_t random_state;
static size_t hook_calls;

static uint32_t draw(uint32_t limit)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 33) % limit;
}

static void digest_rows(uint64_t *digest, const tw_batch *batch)
{
    const Value *value = tw_read(batch, Value);

    for (size_t row = 0; row < batch->count; row++) {
        const uint64_t facts[] = {batch->entities[row].index,
                                  batch->entities[row].generation,
                                  value ? (uint64_t)value[row].n : 0,
                                  batch->cause,
                                  batch->arrived,
                                  batch->left};

        *digest = XXH3_64bits_withSeed(facts, sizeof facts, *digest);
    }
}

static void digest_event(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    digest_rows(&seen.events, batch);
}

static void count_hook_call(tw_context *tw TW_UNUSED, tw_entity entity TW_UNUSED,
                            const void *value TW_UNUSED, const tw_origin *origin TW_UNUSED)
{
    hook_calls++;
}

static const tw_type *draw_type(void)
{
    const tw_type *const types[] = {TW_TYPE_OF(Value), TW_TYPE_OF(Enemy), TW_TYPE_OF(Ghost),
                                    TW_TYPE_OF(Slot),  TW_TYPE_OF(Fed),   TW_TYPE_OF(Hungry)};

    return types[draw(sizeof types / sizeof *types)];
}

static void spawn_some(call_form form)
{
    const size_t count = 1 + draw(20);
    const tw_type *type = draw(2) ? TW_TYPE_OF(Enemy) : TW_TYPE_OF(Slot);
    tw_entity entities[20];
    Value values[20];

    for (size_t i = 0; i < count; i++) {
        values[i].n = (int32_t)draw(1000);
        if (form == ONE_BY_ONE)
            entities[i] = tw_spawn_with(host, tw_value(Value, &values[i]), {type, NULL});
    }
    if (form != ONE_BY_ONE)
        tw_spawn_many(host, count, entities, tw_value(Value, values), {type, NULL});
    seen.rows = XXH3_64bits_withSeed(entities, count * sizeof *entities, seen.rows);
}

static void add_to(call_form form, const tw_query *query, const tw_entity *entities, size_t count)
{
    static Value values[MOST];
    const tw_type *type = draw_type();
    const Value *given = type == TW_TYPE_OF(Value) ? values : NULL;

    values[0].n = (int32_t)draw(1000);
    for (size_t i = 0; i < count; i++) {
        values[i] = values[0];
        if (form == ONE_BY_ONE)
            tw_add_type(host, entities[i], type, given, NULL);
    }
    if (form == AS_ARRAYS)
        tw_add_to_entities(host, entities, count, type, given, NULL);
    if (form == AS_QUERIES)
        tw_add_to_matches(host, query, type, given, NULL);
}

static void remove_from(call_form form, const tw_query *query, const tw_entity *entities,
                        size_t count)
{
    const tw_type *type = draw_type();

    for (size_t i = 0; form == ONE_BY_ONE && i < count; i++)
        tw_remove_type(host, entities[i], type, NULL);
    if (form == AS_ARRAYS)
        tw_remove_from_entities(host, entities, count, type, NULL);
    if (form == AS_QUERIES)
        tw_remove_from_matches(host, query, type, NULL);
}

static void destroy(call_form form, const tw_query *query, const tw_entity *entities, size_t count)
{
    for (size_t i = 0; form == ONE_BY_ONE && i < count; i++)
        tw_destroy(host, entities[i]);
    if (form == AS_ARRAYS)
        tw_destroy_many(host, entities, count);
    if (form == AS_QUERIES)
        tw_destroy_all(host, query);
}

static void queue_command(call_form form)
{
    static const char *const targets[] = {"",     "Value",     "Enemy",       "Ghost, !Fed",
                                          "Slot", "Destroyed", "Fed | Hungry"};
    static tw_entity entities[MOST];
    const char *terms = targets[draw(sizeof targets / sizeof *targets)];
    const size_t count = tw_find_all(host, terms, entities, MOST);
    tw_query *query = tw_query_new(host, terms);
    const uint32_t choice = draw(8);

    if (choice < 3)
        spawn_some(form);
    else if (choice < 5)
        add_to(form, query, entities, count);
    else if (choice < 7)
        remove_from(form, query, entities, count);
    else
        destroy(form, query, entities, count);
    tw_query_free(host, query);
}

static history play(uint64_t seed, variant how)
{
    reopen_world(NULL);
    const tw_query *everything = tw_query_new(host, "?Value, ?Destroyed");
    const tw_subscription monitor =
        how.unobserved ? (tw_subscription){0} : tw_monitor(host, "Value, !Ghost");

    for (tw_lifecycle event = TW_ADDED; event <= TW_MOVED; event++) {
        if (!how.unobserved)
            tw_observe(host, event, "Value | Slot, !Fed, ?Destroyed", digest_event);
        if (how.hook && event != TW_MOVED)
            tw_debug_hook_type(host, event, TW_TYPE_OF(Value), count_hook_call);
    }
    start();
    seen = (history){0};
    random_state = seed;
    for (int round = 0; round < ROUNDS; round++) {
        for (uint32_t commands = 1 + draw(3); commands > 0; commands--)
            queue_command(how.form);
        submit();
        if (how.compact)
            tw_compact(host);
        if (round % 4 == 3)
            tw_drain(host, monitor, digest_event, digest_event, NULL);
        for (const tw_batch *batch = tw_first(host, everything); batch; batch = tw_next(batch))
            digest_rows(&seen.rows, batch);
    }
    return seen;
}

static void expect_the_plain_history(variant how)
{
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        const history plain = play(seed, (variant){ONE_BY_ONE, false, false, false});
        const history other = play(seed, how);

        ck_assert(plain.rows != 0 && plain.events != 0);
        ck_assert_msg(plain.rows == other.rows, "seed %u: rows or handles differ", seed);
        ck_assert_msg(how.unobserved || plain.events == other.events, "seed %u: events differ",
                      seed);
    }
}

START_TEST(array_forms_agree_with_one_call_per_entity)
{
    expect_the_plain_history((variant){.form = AS_ARRAYS});
}
END_TEST

START_TEST(whole_query_forms_agree_with_one_call_per_entity)
{
    expect_the_plain_history((variant){.form = AS_QUERIES});
}
END_TEST

START_TEST(compaction_changes_no_order)
{
    expect_the_plain_history((variant){.compact = true});
}
END_TEST

START_TEST(a_debug_hook_changes_no_order)
{
    expect_the_plain_history((variant){.form = AS_QUERIES, .hook = true});
    ck_assert_uint_gt(hook_calls, 0);
}
END_TEST

START_TEST(having_no_observer_changes_no_order)
{
    expect_the_plain_history((variant){.unobserved = true});
    expect_the_plain_history((variant){.form = AS_QUERIES, .unobserved = true});
}
END_TEST

/* Registers four tags and makes a table for each set of them, forwards or backwards. */
static uint64_t table_order(bool backwards)
{
    static const char *const names[] = {"Ash", "Birch", "Cedar", "Douglas"};
    uint64_t order = 0;

    reopen_world(NULL);
    for (int i = 0; i < 4; i++)
        tw_tag(host, names[backwards ? 3 - i : i]);
    const tw_query *query = tw_query_new(host, "Value");

    start();
    for (int32_t i = 0; i < 16; i++) {
        const int32_t set = backwards ? 15 - i : i;
        const tw_entity entity = spawn_value(set);

        for (int tag = 0; tag < 4; tag++) {
            if (set & 1 << tag)
                tw_add_type(host, entity, tw_type_by_name(host, names[tag]), NULL, NULL);
        }
        submit();
    }
    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch))
        order = order << 4 | (uint64_t)tw_read(batch, Value)[0].n;
    return order;
}

START_TEST(tables_are_visited_in_an_order_fixed_by_names_alone)
{
    const uint64_t forwards = table_order(false);

    ck_assert_uint_ne(forwards, 0);
    ck_assert_uint_eq(table_order(true), forwards);
}
END_TEST

/* Every row holds its own handle's index, and is where that handle leads. */
static void require_rows_intact(size_t expected)
{
    tw_query *query = tw_query_new(host, "Value");
    size_t strays = 0;

    for (const tw_batch *batch = tw_first(host, query); batch; batch = tw_next(batch)) {
        const Value *value = tw_read(batch, Value);

        for (size_t row = 0; row < batch->count; row++)
            strays += value[row].n != (int32_t)batch->entities[row].index ||
                      tw_get(host, batch->entities[row], Value) != &value[row];
    }
    ck_assert_uint_eq(strays, 0);
    ck_assert_uint_eq(tw_count(host, query), expected);
    tw_query_free(host, query);
}

/* Large passes fill holes and reuse handles in ways of their own, beyond the model's sizes. */
START_TEST(values_stay_with_their_entities_however_many_rows_leave)
{
    static const uint32_t percentages[] = {1, 10, 30, 60, 95, 100, 45};
    static tw_entity entities[MOST];
    size_t living = 0;

    random_state = 1;
    start();
    for (size_t round = 0; round < sizeof percentages / sizeof *percentages; round++) {
        tw_spawn_many(host, MOST - living, entities, tw_default(Value));
        for (size_t i = 0; i < MOST - living; i++)
            tw_set(host, entities[i], Value, &(Value){(int32_t)entities[i].index});
        submit();
        require_rows_intact(MOST);
        living = tw_find_all(host, "Value", entities, MOST);
        for (uint32_t left = MOST; left > 0; left--) {
            const uint32_t pick = draw(left);
            const tw_entity entity = entities[pick];

            entities[pick] = entities[left - 1];
            if (draw(100) >= percentages[round])
                continue;
            if (draw(2))
                living -= tw_destroy(host, entity);
            else if (tw_has(host, entity, Ghost))
                tw_remove(host, entity, Ghost);
            else
                tw_add_tag(host, entity, Ghost);
        }
        submit();
        require_rows_intact(living);
    }
}
END_TEST

TCase *order_cases(void)
{
    TCase *cases = world_case("order");

    tcase_add_test(cases, array_forms_agree_with_one_call_per_entity);
    tcase_add_test(cases, whole_query_forms_agree_with_one_call_per_entity);
    tcase_add_test(cases, compaction_changes_no_order);
    tcase_add_test(cases, a_debug_hook_changes_no_order);
    tcase_add_test(cases, having_no_observer_changes_no_order);
    tcase_add_test(cases, tables_are_visited_in_an_order_fixed_by_names_alone);
    tcase_add_test(cases, values_stay_with_their_entities_however_many_rows_leave);
    return cases;
}
