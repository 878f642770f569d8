/* Operations on whole worlds, which use many features together. */
#include "faults/trials.h"

#include <tickwell/replay.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

static tw_status step_thrice(void)
{
    return tw_world_tick(world, 3.5 * tw_fixed_dt(host));
}

static tw_status compact(void)
{
    return tw_compact(host);
}

static tw_status shut_down(void)
{
    return tw_world_shutdown(world);
}

static tw_status dump(void)
{
    return tw_dump_scene(host, "written");
}

static tw_status save(void)
{
    return tw_save_snapshot(host, "written");
}

static tw_status load(void)
{
    return tw_load_snapshot(host, "saved", 0);
}

static tw_status rewind_a_step(void)
{
    return tw_rewind(host, tw_oldest_step(host));
}

static tw_status correct_and_record(void)
{
    const tw_status status =
        tw_input_at_type(host, 0, tw_global(host), tw_type_by_name(host, "Throttle"), NULL);

    return status ? status : tw_save_recording(host, "written");
}

static void ignore_assumption(void *data TW_UNUSED, const char *subject TW_UNUSED,
                              const char *value TW_UNUSED)
{
}

static tw_status list_assumptions(void)
{
    return tw_each_assumption(host, ignore_assumption, NULL);
}

static uint64_t handle_as_key(tw_context *context TW_UNUSED, tw_entity entity, void *data TW_UNUSED)
{
    return (uint64_t)entity.generation << 32 | entity.index;
}

static tw_entity key_as_handle(tw_context *context TW_UNUSED, uint64_t key, void *data TW_UNUSED)
{
    return (tw_entity){(uint32_t)key, (uint32_t)(key >> 32)};
}

static bool unpack(void *data TW_UNUSED, const char *bytes, size_t size)
{
    return tw_unpack_entities(host, TW_DESC(tw_packer, .entity_of = key_as_handle), bytes, size) ==
           TW_OK;
}

static tw_entity travellers[64];
static size_t traveller_count;

static tw_status pack_and_unpack(void)
{
    const tw_status status =
        tw_pack_entities(host, TW_DESC(tw_packer, .key_of = handle_as_key, .write = unpack),
                         travellers, traveller_count, NULL);

    return status ? status : tw_submit(host);
}

static tw_status snapshot_without_entities(void)
{
    tw_snapshot *snapshot = tw_snapshot_new(host);

    return snapshot ? tw_take_snapshot(host, snapshot, TW_PORTABLE | TW_WITHOUT_ENTITIES)
                    : TW_NO_MEMORY;
}

static tw_status reload(void)
{
    const tw_status status = tw_world_set(world, "workshop", "wide", "yes");

    return status ? status : tw_world_reload(world, "workshop");
}

static tw_status reload_the_meadow(void)
{
    return tw_world_reload(world, "grid, stats");
}

static tw_status record_a_step(void)
{
    const tw_status status = tw_start_recording(host, "recorded");

    return status ? status : step();
}

static tw_status replay(void)
{
    tw_world_free(world);

    const tw_status status = tw_world_open_replay(
        TW_DESC(tw_open_desc, .path = FIXTURES "world.ini", .world = &logging_options), "recorded",
        &world);
    host = world ? tw_world_context(world) : NULL;
    return status ? status : tw_world_replay(world, NULL);
}

static void run_a_step(void)
{
    just_start();
    expect(step() == TW_OK, "the world steps");
}

static void run_a_step_from_copies(void)
{
    static const char *const names[] = {"workshop.so", "grid.so", "spawner.so", "stats.so",
                                        "wolves.so"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        copy_plugin(names[i]);
    run_a_step();
}

static void choose_travellers(void)
{
    enum { MOST = sizeof travellers / sizeof *travellers };

    run_a_step();
    travellers[0] = tw_global(host);
    traveller_count = 1 + tw_find_all(host, "!tw_local", travellers + 1, MOST - 1);
    traveller_count = traveller_count < MOST ? traveller_count : MOST;
}

static void save_another_world(void)
{
    if (access("saved", F_OK)) {
        run_a_step();
        expect(step() == TW_OK && tw_save_snapshot(host, "saved") == TW_OK, "the world is saved");
    }
    just_start();
}

static void record_another_world(void)
{
    if (access("recorded", F_OK) == 0)
        return;
    just_start();
    expect(record_a_step() == TW_OK && tw_amend_system(host, "workshop.notice", false) == TW_OK &&
               step() == TW_OK && tw_finish_recording(host) == TW_OK,
           "the run is recorded");
}

static void keep_a_step(void)
{
    just_start();
    expect(tw_keep_steps(host, 2) == TW_OK && step() == TW_OK, "a step is kept");
}

static void keep_all_of_a_step(void)
{
    just_start();
    expect(tw_keep_steps(host, 2) == TW_OK && tw_diagnose(host, TW_KEEP_CHECKSUMS) == TW_OK &&
               tw_keep_recording(host) == TW_OK && step() == TW_OK,
           "a step is kept, with its checksum and its recording");
}

static const struct operation operations[] = {
    {"start", .run = start},
    {"tick", step_thrice, just_start, .override = "world.threads=2"},
    {"tick with diagnostics", step, just_start, .override = "world.detect_races=yes"},
    {"compact", compact, .prepare = run_a_step},
    {"shut down", shut_down, .prepare = run_a_step},
    {"dump", dump, run_a_step, .file = "written"},
    {"save", save, run_a_step, .file = "written"},
    {"load", load, .prepare = save_another_world},
    {"pack and unpack", pack_and_unpack, .prepare = choose_travellers},
    {"snapshot without entities", snapshot_without_entities, .prepare = run_a_step},
    {"rewind", rewind_a_step, .prepare = keep_a_step},
    {"correct and record", correct_and_record, keep_all_of_a_step, .file = "written"},
    {"list assumptions", list_assumptions, .prepare = just_start},
    {"record", record_a_step, .prepare = just_start},
    {"replay", replay, record_another_world, .override = "world.seed=9"},
    {"reload", reload, run_a_step_from_copies, .override = "world.reload=yes"},
    {"start a model", start, .path = FIXTURES "meadow.ini"},
    {"tick a model", step_thrice, just_start, .path = FIXTURES "meadow.ini"},
    {"rewind a model", rewind_a_step, keep_a_step, .path = FIXTURES "meadow.ini"},
    {"reload a model", reload_the_meadow, run_a_step_from_copies, "world.reload=yes",
     .path = FIXTURES "meadow.ini"},
};

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_result)
{
    refuse_each_allocation(&operations[_i]);
}
END_TEST

TCase *allocations_case(void)
{
    TCase *tests = tcase_create("allocations");

    tcase_add_loop_test(tests, each_refused_allocation_gives_an_error_or_the_usual_result, 0,
                        sizeof operations / sizeof *operations);
    return tests;
}
