#include "watch/watched.h"

#include <stdio.h>

const char *values_of(const tw_entity *entities, size_t count)
{
    static char text[256];
    size_t length = 0;

    text[0] = 0;
    ck_assert((entities != NULL) == (count > 0));
    for (size_t i = 0; i < count; i++) {
        const Value *value = tw_get(host, entities[i], Value);

        ck_assert_ptr_nonnull(value);
        length +=
            (size_t)snprintf(text + length, sizeof text - length, "%s%d", i ? " " : "", value->n);
        ck_assert_uint_lt(length, sizeof text);
    }
    return text;
}

const char *in_cell(int32_t number)
{
    size_t count = 0;
    const tw_entity *found = tw_lookup(host, Cell, number, &number, &count);

    return values_of(found, count);
}

const char *aiming_at(tw_entity target)
{
    size_t count = 0;
    const tw_entity *found = tw_linked(host, Target, who, target, &count);

    return values_of(found, count);
}

const char *holding(tw_entity what)
{
    size_t count = 0;
    const tw_entity *found = tw_linked(host, Holds, what, what, &count);

    return values_of(found, count);
}

tw_entity spawn_in_cell(int32_t n, int32_t number)
{
    return tw_spawn_with(host, tw_value(Value, &(Value){n}), tw_value(Cell, &(Cell){number}));
}

tw_entity spawn_aiming(int32_t n, tw_entity target)
{
    return tw_spawn_with(host, tw_value(Value, &(Value){n}), tw_value(Target, &(Target){target}));
}

void record_modified(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    const Value *old = tw_read_old(batch, Value);
    const Value *value = tw_read(batch, Value);

    for (size_t i = 0; i < batch->count; i++)
        trace("modified:%d>%d", old[i].n, value[i].n);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("watch");

    suite_add_tcase(suite, indexes_cases());
    suite_add_tcase(suite, links_cases());
    suite_add_tcase(suite, modified_observers_cases());
    suite_add_tcase(suite, restores_cases());
    suite_add_tcase(suite, terms_cases());
    suite_add_tcase(suite, shared_targets_cases());
    return suite;
}
