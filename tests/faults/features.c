/* Operations on small worlds, for the allocations that only one feature makes. */
#include "faults/trials.h"

#include <errno.h>
#include <string.h>
#include <tickwell/diagnose.h>
#include <tickwell/introspect.h>
#include <tickwell/replay.h>
#include <tickwell/snapshots.h>
#include <unistd.h>

/* More than the host sorts or queues without growing anything. */
enum { CROWD = 70 };

typedef struct Level {
    uint32_t value;
} Level;

typedef struct Aim {
    tw_entity at;
} Aim;

typedef struct Tally {
    uint64_t seen;
} Tally;

enum { CALM, ANGRY };

TW_ENUM(Temper, CALM, ANGRY);
TW_TYPE(Level, value);
TW_TYPE(Aim, at);
TW_TYPE(Tally, seen);
TW_TYPE_AS(Mood, Level, TW_NAMED(value, Temper));
TW_TYPE_AS(Weight, Level, value);
TW_TYPE_AS(Badge, Level, value);
TW_TYPE_AS(Token, Level, value);
TW_TAG(Marked);
TW_EVENT(Knock, "bench.knock", Level);
TW_SIGNAL(Later, "bench.later");

static tw_entity crowd[CROWD];
static uint32_t badge_flags = TW_SPARSE;
static long held_tokens;

static void see(tw_context *context, uint64_t number)
{
    Tally *tally = tw_state(context, Tally);

    tally->seen = tally->seen * 31 + number;
}

static void see_batch(tw_context *context, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        see(context, batch->entities[i].index);
}

static void see_events(tw_context *context, const tw_events *events)
{
    see(context, events->count);
}

static void ignore_change(tw_context *context TW_UNUSED, tw_entity entity TW_UNUSED,
                          const void *value TW_UNUSED, const tw_origin *origin TW_UNUSED)
{
}

static void release_token(tw_context *context TW_UNUSED, void *value)
{
    held_tokens -= ((const Level *)value)->value;
}

static tw_status copy_token(tw_context *context TW_UNUSED, void *copy TW_UNUSED, const void *value)
{
    held_tokens += ((const Level *)value)->value;
    return TW_OK;
}

static void give_token(tw_entity entity)
{
    held_tokens++;
    tw_add(host, entity, Token, &(Level){1});
}

static tw_status init_bench(tw_context *context)
{
    tw_component(context, Weight);
    tw_component(context, Marked);
    tw_component_with(context, Badge, badge_flags);
    tw_index(context, Level, value);
    tw_link(context, Aim, at, TW_LINK_CLEAR);
    tw_event(context, Knock);
    tw_register_system(context, TW_DESC(tw_system_desc, .name = "notice", .query = "modified Level",
                                        .run = see_batch, .every = 2));
    tw_observe(context, TW_ADDED, "Badge", see_batch);
    tw_observe(context, TW_REMOVED, "Weight", see_batch);
    tw_on(context, Knock, see_events);
    return TW_OK;
}

static const tw_plugin_desc bench = {sizeof bench, TW_SDK_VERSION,    "bench",
                                     "1",          TW_TYPE_OF(Tally), .init = init_bench};

static tw_status init_rival(tw_context *context)
{
    tw_on(context, Knock, see_events);
    return TW_OK;
}

static const tw_plugin_desc rival = {sizeof rival, TW_SDK_VERSION,    "rival",
                                     "1",          TW_TYPE_OF(Tally), .init = init_rival};

static void make_world(void)
{
    world = tw_world_new(&logging_options);
    expect(world && !tw_world_add_plugin(world, &bench) && !tw_world_add_plugin(world, &rival),
           "a world is made");
    host = tw_world_context(world);
}

static void fill_world(void)
{
    expect(tw_world_start(world) == TW_OK, "the world starts");
    tw_spawn_many(host, CROWD, crowd, tw_default(Level), tw_default(Weight));
    tw_add_many(host, crowd, 2, Badge, NULL);
    expect(tw_compact(host) == TW_OK, "the world is filled");
}

static void start_bench(void)
{
    make_world();
    fill_world();
}

/* The status of a call that has none of its own. */
static tw_status run_status(void)
{
    return tw_running(host) ? TW_OK : TW_FAILED;
}

/* Registering. */

static tw_status init_sealer(tw_context *context)
{
    tw_type unnamed = *TW_TYPE_OF(Level);

    unnamed.name = "Mood";
    tw_register_type(context, &unnamed, 0);
    tw_component(context, Mood);
    tw_subscribe(context, "bench.later", see_events);
    tw_event(context, Later);
    tw_query_new(context, "modified Level");
    return tw_seal(context, "the bench is busy");
}

static tw_status start_sealed(void)
{
    static const tw_plugin_desc sealer = {sizeof sealer, TW_SDK_VERSION,    "sealer",
                                          "1",           TW_TYPE_OF(Tally), .init = init_sealer};
    const tw_status status = tw_world_add_plugin(world, &sealer);

    return status ? status : tw_world_start(world);
}

static tw_status init_sharer(tw_context *context)
{
    return tw_event(context, Knock);
}

static void add_sharers(void)
{
    static const tw_plugin_desc sharers[] = {
        {sizeof *sharers, TW_SDK_VERSION, "first", "1", .init = init_sharer},
        {sizeof *sharers, TW_SDK_VERSION, "second", "1", .init = init_sharer},
        {sizeof *sharers, TW_SDK_VERSION, "third", "1", .init = init_sharer},
    };

    make_world();
    for (size_t i = 0; i < sizeof sharers / sizeof *sharers; i++)
        expect(tw_world_add_plugin(world, &sharers[i]) == TW_OK, "a plugin is added");
}

static tw_status listen_to_one(void)
{
    tw_register_subscriber(host, TW_DESC(tw_subscriber_desc, .event = "bench.knock",
                                         .handler = see_events, .target = crowd[0]));
    return run_status();
}

/* Changes. */

static void start_with_hooks(void)
{
    make_world();
    expect(!held_tokens, "each token was released once");
    tw_register_component(host,
                          TW_DESC(tw_component_desc, .type = TW_TYPE_OF(Token), .flags = TW_SPARSE,
                                  .release = release_token, .copy = copy_token));
    fill_world();
    tw_debug_hook_type(host, TW_ADDED, TW_TYPE_OF(Weight), ignore_change);
    tw_debug_hook_type(host, TW_REMOVED, TW_TYPE_OF(Weight), ignore_change);
    expect(!tw_set_journal_capacity(host, 16) && !tw_trace(host, "Badge.value"),
           "badges are traced");
}

static tw_status change_under_hooks(void)
{
    tw_remove(host, crowd[0], Weight);
    tw_add(host, crowd[0], Weight, &(Level){2});
    tw_remove(host, crowd[0], Badge);
    tw_add(host, crowd[1], Badge, &(Level){3});
    give_token(crowd[2]);
    tw_destroy(host, crowd[3]);
    give_token(crowd[3]);
    return step();
}

static tw_status change_in_turn(void)
{
    for (size_t i = 0; i < CROWD; i++) {
        tw_add(host, crowd[i], Weight, &(Level){1});
        tw_add_tag(host, crowd[i], Marked);
    }
    return tw_submit(host);
}

/* A single command takes its shorter way only after a plain pass, and with no sparse observer. */
static void open_the_shorter_way(void)
{
    badge_flags = 0;
    start_bench();
    crowd[0] = tw_spawn_with(host, tw_default(Weight));
    tw_destroy(host, tw_spawn(host));
    expect(tw_submit(host) == TW_OK, "a pass has run");
}

static tw_status destroy_one(void)
{
    tw_destroy(host, crowd[0]);
    return tw_submit(host);
}

static tw_status add_a_badge(void)
{
    tw_add(host, crowd[2], Badge, NULL);
    return tw_submit(host);
}

static tw_status change_all_levels(void)
{
    for (uint32_t i = 0; i < CROWD; i++)
        tw_set(host, crowd[i], Level, &(Level){CROWD - i});

    const tw_status status = tw_submit(host);
    const tw_entity *found = status ? NULL : tw_lookup(host, Level, value, &(uint32_t){1}, NULL);
    expect(status || (found && tw_same(*found, crowd[CROWD - 1])), "the index has the new values");
    return status;
}

static void leave_changes_unseen(void)
{
    start_bench();
    expect(step() == TW_OK && change_all_levels() == TW_OK, "the levels change");
}

static tw_status compact(void)
{
    return tw_compact(host);
}

static void aim_a_local_entity(void)
{
    start_bench();
    crowd[1] = tw_spawn_with(host, tw_default(tw_local), tw_value(Aim, &(Aim){crowd[0]}));
    expect(step() == TW_OK && tw_compact(host) == TW_OK, "the local entity is there");
}

static tw_status destroy_its_target(void)
{
    tw_destroy(host, crowd[0]);

    const tw_status status = step();
    expect(status || tw_is_null(tw_get(host, crowd[1], Aim)->at), "the link is cleared");
    return status;
}

static tw_query *locals;

static void queue_a_local_tree(void)
{
    start_bench();
    locals = tw_query_new(host, "tw_local");
    tw_set_parent(host, tw_spawn_with(host, tw_default(tw_local)),
                  tw_spawn_with(host, tw_default(tw_local)));
    expect(step() == TW_OK, "the world steps");
    crowd[0] = tw_spawn_with(host, tw_default(tw_local));
    tw_set_parent(host, tw_spawn_with(host, tw_default(tw_local)), crowd[0]);
}

static tw_status clone_the_tree(void)
{
    const tw_status status = tw_is_null(tw_clone_tree(host, crowd[0])) ? TW_FAILED : step();

    expect(status || tw_count(host, locals) == 6, "one whole tree was added");
    return status;
}

static tw_status find_a_long_path(void)
{
    char path[400] = "";

    memset(path, 'a', sizeof path - 1);
    path[sizeof path - 3] = '/';
    expect(tw_is_null(tw_find_path(host, path)), "nothing is found");
    return run_status();
}

/* The run fails either way, and must say why. */
static tw_status misuse_an_accessor(void)
{
    (void)tw_state(host, Tally);
    expect(!tw_running(host) && strstr(logged, "tw_state"), "the misuse is reported");
    return TW_OK;
}

/* Scenes. */

static tw_status load_text(const char *text)
{
    return tw_load_scene_text(host, "text", text, strlen(text), NULL);
}

static void load_a_first_scene(void)
{
    start_bench();
    expect(load_text("{\"entities\": {\"mark\": {}}}") == TW_OK, "a scene loads");
}

static tw_status load_a_second_scene(void)
{
    return load_text("{\"entities\": {\"archer\": {\"components\": {\"Level\": {\"value\": -0},"
                     "\"Weight\": {\"value\": -0}, \"Aim\": {\"at\": \"mark\"},"
                     "\"Badge\": {\"value\": 1000000}}}, \"a\": {}, \"b\": {}, \"c\": {},"
                     "\"d\": {}, \"e\": {}, \"f\": {}, \"g\": {}, \"h\": {}, \"i\": {}}}");
}

/* A refusal that gives this reason counts as success. */
static tw_status refused_for(tw_status status, const char *reason)
{
    expect(status != TW_OK, "it is refused");
    return strstr(logged, reason) || (world && strstr(tw_error(host), reason)) ? TW_OK : status;
}

static tw_status load_a_wrong_scene(void)
{
    return refused_for(load_text("{\"entities\": {\"a\": {\"components\": {\"Levl\": {}}}}}"),
                       "Levl");
}

/* World files. */

static void write_a_world(void)
{
    test_write_file("scene.json", "{\"name\": \"yard\", \"entities\": {\"post\": {"
                                  "\"tags\": [\"oak\"], \"children\": {\"cap\": {}}}}}");
    test_write_file("world.ini", "[world]\nreload = yes\nscenes = scene.json\n[plugin.lifetime]\n"
                                 "[group.all]\nsystems = lifetime.age\n");
    copy_plugin("lifetime.so");
}

static void start_for_live_edits(void)
{
    write_a_world();
    just_start();
}

static void misspell_a_section(void)
{
    test_write_file("world.ini", "[groop.all]\n");
}

static tw_status start_in_vain(void)
{
    return refused_for(start(), "groop");
}

static void add_absent_plugins(void)
{
    copy_plugin("motion.so");
    start_for_live_edits();
    test_write_file("world.ini", "[world]\nreload = yes\nscenes = scene.json\n[plugin.lifetime]\n"
                                 "[group.all]\nsystems = lifetime.age\n[plugin.absent]\n"
                                 "[plugin.lost]\npath = lost.so\n[plugin.motion]\n");
}

static void move_a_plugin(void)
{
    start_for_live_edits();
    test_write_file("world.ini", "[world]\nreload = yes\nscenes = scene.json\n[plugin.lifetime]\n"
                                 "path = lifetime.so\n[group.all]\nsystems = lifetime.age\n");
}

static tw_status reload(void)
{
    return tw_world_reload(world, NULL);
}

static tw_status watch_for_a_tick(void)
{
    tw_runner *runner =
        tw_runner_new(TW_DESC(tw_runner_desc, .flags = TW_UNPACED | TW_WATCH, .max_ticks = 1));

    if (!runner) {
        tw_fail(host, "no memory for a runner");
        return TW_NO_MEMORY;
    }

    tw_status status = tw_runner_add(runner, world);
    world = NULL;
    if (!status)
        status = tw_runner_run(runner);
    tw_runner_free(runner);
    return status;
}

static tw_status reload_in_vain(void)
{
    return refused_for(reload(), "\"absent\"");
}

/* Snapshots, rewinds and recordings. */

static void save_then_start(uint32_t saved_flags, uint32_t flags)
{
    badge_flags = saved_flags;
    start_bench();
    tw_spawn_with(host, tw_default(Weight));
    tw_spawn_with(host, tw_default(Marked));
    expect(tw_save_snapshot(host, "saved") == TW_OK, "the world is saved");
    close_world();
    badge_flags = flags;
    start_bench();
}

static void save_from_pools(void)
{
    save_then_start(TW_SPARSE, 0);
}

static void save_from_tables(void)
{
    save_then_start(0, TW_SPARSE);
}

static tw_status load(void)
{
    return tw_load_snapshot(host, "saved", 0);
}

static void link_to_a_file(void)
{
    start_bench();
    expect(symlink("written", "link") == 0 || errno == EEXIST, "a link is made");
}

static tw_status write_through_the_link(void)
{
    return tw_write_file(host, "link", "text", 4);
}

static tw_status keep_steps(void)
{
    return tw_keep_steps(host, 4);
}

static tw_status keep_a_recording(void)
{
    return tw_keep_recording(host);
}

static void start_with_four_features(void)
{
    start_bench();
    expect(!keep_steps() && !tw_diagnose(host, TW_KEEP_EVENTS) &&
               !tw_start_recording(host, "recorded"),
           "steps are kept and recorded");
}

static void send_inputs(void)
{
    start_with_four_features();
    tw_post(host, Knock, &(Level){3});
    for (size_t i = 1; i < 8; i++)
        expect(tw_input(host, crowd[i], Weight, NULL) == TW_OK, "an input waits");
    expect(!tw_input(host, crowd[0], Weight, &(Level){4}) &&
               !tw_input_event(host, Knock, &(Level){5}),
           "inputs wait");
}

static void record_two_steps(void)
{
    send_inputs();
    for (int i = 0; i < 2; i++)
        expect(step() == TW_OK, "the world steps");
}

static tw_status correct_the_past(void)
{
    return tw_input_at(host, 0, crowd[1], Weight, &(Level){6});
}

/* Diagnostics. */

static void start_with_aids(void)
{
    start_bench();
    expect(tw_diagnose(host, TW_KEEP_EVENTS | TW_DETECT_RACES) == TW_OK, "the aids are on");
}

static tw_status keep_events(void)
{
    return tw_diagnose(host, TW_KEEP_EVENTS);
}

static tw_status knock(void)
{
    tw_post_to(host, crowd[0], Knock, &(Level){1});
    return step();
}

static tw_world *other;

static void start_two_that_part(void)
{
    start_bench();
    expect(tw_input(host, crowd[0], Weight, &(Level){4}) == TW_OK, "an input waits");
    other = world;
    start_bench();
}

static void note_difference(void *is_found, const tw_difference *difference)
{
    *(bool *)is_found = strcmp(difference->component, "Weight") == 0;
}

/* It frees both worlds, since a comparison cannot be tried again. */
static tw_status compare(void)
{
    bool is_found = false;
    const tw_status status = tw_world_compare(
        world, other,
        TW_DESC(tw_compare_desc, .ticks = 1, .found = note_difference, .data = &is_found));

    expect(status != TW_OK, "they are not called equal");
    tw_world_free(other);
    close_world();
    return is_found ? TW_OK : status;
}

static const struct operation operations[] = {
    {"start sealed", start_sealed, .prepare = add_sharers},
    {"listen to one entity", listen_to_one, .prepare = start_bench},
    {"change under hooks", change_under_hooks, .prepare = start_with_hooks},
    {"change in turn", change_in_turn, .prepare = start_bench},
    {"destroy one entity", destroy_one, .prepare = open_the_shorter_way},
    {"add a sparse component", add_a_badge, .prepare = start_bench},
    {"change many indexed values", change_all_levels, .prepare = start_bench},
    {"compact unseen changes", compact, .prepare = leave_changes_unseen},
    {"destroy a local link's target", destroy_its_target, .prepare = aim_a_local_entity},
    {"clone a queued local tree", clone_the_tree, .prepare = queue_a_local_tree},
    {"find a long path", find_a_long_path, .prepare = start_bench},
    {"misuse an accessor", misuse_an_accessor, .prepare = start_bench},
    {"refer to an earlier scene", load_a_second_scene, load_a_first_scene, .uses_up_handles = true},
    {"load a wrong scene", load_a_wrong_scene, .prepare = start_bench},
    {"start for live edits", start, write_a_world, .path = "world.ini"},
    {"misspell a section", start_in_vain, misspell_a_section, .path = "world.ini"},
    {"watch files", watch_for_a_tick, start_for_live_edits, .path = "world.ini"},
    {"move a plugin", reload, move_a_plugin, .path = "world.ini"},
    {"await plugins", reload_in_vain, add_absent_plugins, .path = "world.ini"},
    {"load pools into tables", load, .prepare = save_from_pools},
    {"load tables into pools", load, .prepare = save_from_tables},
    {"write through a link", write_through_the_link, link_to_a_file, .file = "written"},
    {"keep steps", keep_steps, .prepare = start_bench},
    {"keep a recording", keep_a_recording, .prepare = start_with_four_features},
    {"record inputs", step, .prepare = send_inputs},
    {"correct a recording", correct_the_past, .prepare = record_two_steps},
    {"keep events", keep_events, .prepare = start_bench},
    {"deliver to rivals", knock, .prepare = start_with_aids},
    {"compare", compare, .prepare = start_two_that_part},
};

START_TEST(each_refused_allocation_gives_an_error_or_the_usual_result)
{
    refuse_each_allocation(&operations[_i]);
    ck_assert_int_eq(held_tokens, 0);
}
END_TEST

TCase *features_case(void)
{
    TCase *tests = tcase_create("features");

    tcase_add_loop_test(tests, each_refused_allocation_gives_an_error_or_the_usual_result, 0,
                        sizeof operations / sizeof *operations);
    return tests;
}
