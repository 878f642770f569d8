/* The bundled plugins. Those that take memory from the C library run as copies, which are linked
 * with --wrap. */
#include "faults/trials.h"
#include "support/allocator.h"

#include "../../plugins/duel/duel.h"

#include <stdlib.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/plugins/transform.h>

#define DUEL TEST_SOURCE_DIR "/config/duel.ini"
#define BOT "plugin.duel.bot=yes"

/* More than a search holds on the stack. */
enum { CROWD = 300 };

EXPORTED void *refusing_malloc(size_t size) __asm__("__wrap_malloc");
EXPORTED void *refusing_calloc(size_t count, size_t size) __asm__("__wrap_calloc");
EXPORTED void *refusing_realloc(void *block, size_t size) __asm__("__wrap_realloc");

void *refusing_malloc(size_t size)
{
    return allocator_grants(size) ? malloc(size) : NULL;
}

void *refusing_calloc(size_t count, size_t size)
{
    return allocator_grants(count * size) ? calloc(count, size) : NULL;
}

void *refusing_realloc(void *block, size_t size)
{
    return allocator_grants(size) ? realloc(block, size) : NULL;
}

static const spatial_service *spatial;
static spatial_grid grid;

static tw_status init_seeker(tw_context *context)
{
    tw_component(context, tw_stable_id);
    spatial = tw_use(context, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    grid = spatial->open(context, spatial, "", 1);
    return TW_OK;
}

static void shut_down_seeker(tw_context *context)
{
    spatial->close(context, spatial, grid);
}

static void make_world(void)
{
    world = tw_world_new(&logging_options);
    expect(world != NULL, "a world is made");
    host = tw_world_context(world);
}

static void start_a_crowd(void)
{
    static const tw_plugin_desc seeker = {sizeof seeker, TW_SDK_VERSION,   "seeker", "1", NULL,
                                          init_seeker,   shut_down_seeker, "spatial"};

    make_world();
    expect(!tw_world_load_plugin(world, TEST_PLUGIN_DIR "/refusing_spatial.so") &&
               !tw_world_add_plugin(world, &seeker) && !tw_world_start(world),
           "the world starts");
    tw_spawn_many(host, CROWD, NULL, tw_default(Position), tw_default(tw_stable_id));
    expect(tw_submit(host) == TW_OK, "the crowd is there");
}

static tw_status search(void)
{
    spatial_point found;

    spatial->refresh(host, spatial, grid);

    const size_t count =
        spatial->within(host, spatial, grid, (spatial_circle){.radius = 1}, &found, 1);
    expect(count == CROWD || !tw_running(host), "all are found, or the run fails");
    return tw_running(host) ? TW_OK : TW_FAILED;
}

static void queue_a_chain(void)
{
    tw_entity parent = {0};

    make_world();
    expect(!tw_world_load_plugin(world, TEST_PLUGIN_DIR "/refusing_transform.so") &&
               !tw_world_start(world),
           "the world starts");
    for (int i = 0; i < 5; i++) {
        const tw_entity child = tw_spawn_with(host, tw_default(Position),
                                              tw_value(LocalPosition, &(LocalPosition){1, 2}));

        tw_set_parent(host, child, parent);
        parent = child;
    }
}

static tw_status submit(void)
{
    return tw_submit(host);
}

/* Its search path has $ORIGIN, which a private copy must have written out. */
static void name_a_private_copy(void)
{
    copy_plugin("refusing_transform.so");
    test_write_file("world.ini",
                    "[world]\nreload = yes\n[plugin.transform]\npath = refusing_transform.so\n");
}

static bool has(const char *terms)
{
    return tw_find_all(host, terms, NULL, 0) > 0;
}

static tw_status step_until_ships_come(void)
{
    tw_status status = TW_OK;

    while (!status && tw_running(host) && !has("Ship"))
        status = step();
    return tw_running(host) ? status : TW_FAILED;
}

/* In the next step both ships fire and launch, and a rock splits. */
static void set_up_a_fight(void)
{
    tw_entity ships[2] = {0};

    just_start();
    expect(step_until_ships_come() == TW_OK && tw_find_all(host, "Ship", ships, 2) == 2,
           "there are two ships");
    tw_set(host, ships[0], Position, &(Position){0, 0});
    tw_set(host, ships[1], Position, &(Position){5, 0});
    tw_set(host, tw_find(host, "east rock"), Body, &(Body){.radius = 1});
    expect(tw_compact(host) == TW_OK, "no room is spare");
}

static tw_status fight(void)
{
    const tw_status status = tw_world_tick(world, 2.5 * tw_fixed_dt(host));

    if (status)
        return status;

    const bool has_all = has("Shot, Target") && has("Shot, !Target") && has("tw_local, Shape");
    expect(has_all || !tw_running(host), "there are missiles, bullets and sparks");
    return has_all ? TW_OK : TW_FAILED;
}

static const struct operation operations[] = {
    {"search in the order of ids", search, .prepare = start_a_crowd},
    {"place a new tree", submit, .prepare = queue_a_chain},
    {"copy a plugin", start, name_a_private_copy, .path = "world.ini"},
    {"start the duel", start, .path = DUEL, .is_about_plugins = true},
    {"begin a match", step_until_ships_come, just_start, BOT, .path = DUEL,
     .is_about_plugins = true},
    {"fight", fight, set_up_a_fight, BOT, .path = DUEL, .is_about_plugins = true},
};

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_result)
{
    refuse_each_allocation(&operations[_i]);
}
END_TEST

TCase *plugins_case(void)
{
    TCase *tests = tcase_create("plugins");

    tcase_add_loop_test(tests, each_refused_allocation_gives_an_error_or_the_usual_result, 0,
                        sizeof operations / sizeof *operations);
    return tests;
}
