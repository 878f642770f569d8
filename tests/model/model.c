/* Seeded random programs must do on the library what they do on the reference. tests/README.md says
 * how to run more of them, or one alone. */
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

/* How many programs a test runs. Unless it is told, that is one in `share` of the default. */
static unsigned long program_count(unsigned long share)
{
    return setting("MODEL_PROGRAMS", getenv("MODEL_SEED") ? 1 : DEFAULT_PROGRAMS / share);
}

static void mark_seed(unsigned long seed)
{
    char place[40];

    /* Check reports a crash with the last point that was marked. */
    snprintf(place, sizeof place, "MODEL_SEED=%lu", seed);
    _mark_point(place, 0);
}

static void run_programs(unsigned long kind)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count = program_count(1);
    tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++) {
        if (seed % KINDS != kind)
            continue;
        mark_seed(seed);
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
    const unsigned long count = program_count(10);
    worlds_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++) {
        mark_seed(seed);
        run_worlds_program(seed, &totals);
    }
    if (count >= DEFAULT_PROGRAMS / 10)
        ck_assert(totals.crossed > count && totals.dangling > count / 2 && totals.restores > count);
}
END_TEST

START_TEST(programs_with_local_entities_agree_and_leave_the_simulation_alone)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count = program_count(20);
    locals_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++) {
        mark_seed(seed);
        run_locals_program(seed, &totals);
    }
    if (count >= DEFAULT_PROGRAMS / 20)
        ck_assert(totals.compared > 100 * count && totals.orphans > count &&
                  totals.restores > count && totals.rewinds > count);
}
END_TEST

START_TEST(programs_with_links_trees_ghosts_and_local_entities_together_agree)
{
    const unsigned long first = setting("MODEL_SEED", 0);
    const unsigned long count = program_count(2);
    relations_tally totals = {0};

    for (unsigned long seed = first; seed < first + count; seed++) {
        mark_seed(seed);
        run_relations_program(seed, &totals);
    }
    if (count >= DEFAULT_PROGRAMS / 2)
        ck_assert(totals.found > count && totals.observed > count && totals.modified > count &&
                  totals.reached > count && totals.cloned > count && totals.local_links > count &&
                  totals.ghosts > count / 2);
}
END_TEST

static TCase *add_case(Suite *suite, const char *name)
{
    TCase *added = tcase_create(name);

    if (getenv("MODEL_PROGRAMS"))
        tcase_set_timeout(added, 0);
    suite_add_tcase(suite, added);
    return added;
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("model");
    TCase *entities = add_case(suite, "entities");

    tcase_add_test(entities, random_programs_agree_with_the_reference);
    tcase_add_test(entities, programs_with_scenes_prefabs_and_clones_agree);
    tcase_add_test(entities, programs_with_snapshots_and_restores_agree);
    tcase_add_test(entities, programs_that_restore_scenes_and_clones_agree);
    tcase_add_test(add_case(suite, "worlds"),
                   programs_over_several_worlds_with_services_and_a_bus_agree);
    tcase_add_test(add_case(suite, "locals"),
                   programs_with_local_entities_agree_and_leave_the_simulation_alone);
    tcase_add_test(add_case(suite, "relations"),
                   programs_with_links_trees_ghosts_and_local_entities_together_agree);
    return suite;
}
