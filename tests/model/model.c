/* Seeded random programs must do on the library what they do on the reference.
 *     MODEL_PROGRAMS=1000000 tests/model/model.test        a longer run
 *     MODEL_SEED=17 MODEL_TRACE=1 tests/model/model.test   one program, with each call printed */
#include "model/locals.h"
#include "model/program.h"
#include "model/relations.h"
#include "model/worlds.h"
#include "support/support.h"

#include <stdio.h>
#include <stdlib.h>

/* The two low bits of a seed say whether its program uses scenes and snapshots. */
enum { PLAIN, SCENES, SNAPSHOTS, BOTH, KINDS };
enum { DEFAULT_PROGRAMS = 2000 };

static unsigned long setting(const char *name, unsigned long fallback)
{
    const char *text = getenv(name);

    return text ? strtoul(text, NULL, 10) : fallback;
}

static void run_programs(unsigned long kind)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count =
        setting("MODEL_PROGRAMS", getenv("MODEL_SEED") ? 1 : DEFAULT_PROGRAMS);
    tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++) {
        char place[40];

        if (seed % KINDS != kind)
            continue;
        /* Check reports a crash with the last point that was marked. */
        snprintf(place, sizeof place, "MODEL_SEED=%lu", seed);
        _mark_point(place, 0);
        run_program(seed, &totals);
    }
    if (count < DEFAULT_PROGRAMS)
        return;
    ck_assert(totals.observed > count && totals.drained > count && totals.posts > count / KINDS);
    ck_assert(kind < SNAPSHOTS || (totals.restores > count / KINDS && totals.replays > 0));
}

START_TEST(random_programs_agree_with_the_reference)
{
    run_programs(PLAIN);
}
END_TEST

START_TEST(programs_with_scenes_prefabs_and_clones_agree)
{
    run_programs(SCENES);
}
END_TEST

START_TEST(programs_with_snapshots_and_restores_agree)
{
    run_programs(SNAPSHOTS);
}
END_TEST

START_TEST(programs_that_restore_scenes_and_clones_agree)
{
    run_programs(BOTH);
}
END_TEST

START_TEST(programs_over_several_worlds_with_services_and_a_bus_agree)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count =
        getenv("MODEL_SEED") ? 1 : setting("MODEL_PROGRAMS", DEFAULT_PROGRAMS) / 10;
    worlds_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++)
        run_worlds_program(seed, &totals);
    if (count >= DEFAULT_PROGRAMS / 10)
        ck_assert(totals.crossed > count && totals.dangling > count / 2 && totals.restores > count);
}
END_TEST

START_TEST(programs_with_local_entities_agree_and_leave_the_simulation_alone)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count =
        getenv("MODEL_SEED") ? 1 : setting("MODEL_PROGRAMS", DEFAULT_PROGRAMS) / 20;
    locals_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++)
        run_locals_program(seed, &totals);
    if (count >= DEFAULT_PROGRAMS / 20)
        ck_assert(totals.compared > 100 * count && totals.orphans > count &&
                  totals.restores > count && totals.rewinds > count);
}
END_TEST

START_TEST(programs_with_links_trees_and_local_entities_together_agree)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count =
        getenv("MODEL_SEED") ? 1 : setting("MODEL_PROGRAMS", DEFAULT_PROGRAMS) / 2;
    relations_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++)
        run_relations_program(seed, &totals);
    if (count >= DEFAULT_PROGRAMS / 2)
        ck_assert(totals.found > count && totals.observed > count && totals.modified > count &&
                  totals.reached > count && totals.cloned > count && totals.local_links > count);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("model");
    TCase *cases = tcase_create("model");

    if (getenv("MODEL_PROGRAMS"))
        tcase_set_timeout(cases, 0);
    tcase_add_test(cases, random_programs_agree_with_the_reference);
    tcase_add_test(cases, programs_with_scenes_prefabs_and_clones_agree);
    tcase_add_test(cases, programs_with_snapshots_and_restores_agree);
    tcase_add_test(cases, programs_that_restore_scenes_and_clones_agree);
    tcase_add_test(cases, programs_over_several_worlds_with_services_and_a_bus_agree);
    tcase_add_test(cases, programs_with_local_entities_agree_and_leave_the_simulation_alone);
    tcase_add_test(cases, programs_with_links_trees_and_local_entities_together_agree);
    suite_add_tcase(suite, cases);
    return suite;
}
