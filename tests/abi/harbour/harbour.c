/* A plugin for the kept 1.1 headers, which uses what 1.1 added to the SDK and to the services that
 * are always built. The files beside it were made with it, so it never changes. All that it learns
 * from the host goes into its listed state, and so into the checksum. */
#include <inttypes.h>
#include <tickwell/plugins/grid.h>
#include <tickwell/plugins/spatial.h>
#include <tickwell/plugins/stats.h>
#include <tickwell/plugins/transform.h>
#include <tickwell/renderer.h>

typedef enum Duty { MOORED, SAILING, SINKING } Duty;

typedef struct Ship {
    int32_t hull;
    Duty duty;
} Ship;

typedef struct Flag {
    uint32_t colour;
} Flag;

typedef struct Tow {
    tw_entity tug;
} Tow;

typedef struct Route {
    tw_entity port;
    float toll;
} Route;

typedef struct Wind {
    float strength;
} Wind;

typedef struct Harbour {
    uint64_t digest;
    uint32_t repairs, towed, sighted, launched;
    const spatial_service *spatial;
    const tw_grid *grid;
    const tw_stats *stats;
    spatial_grid ships;
    tw_query *fleet;
    tw_subscription subscriptions, newcomers;
} Harbour;

TW_ENUM(Duty, MOORED, SAILING, SINKING);
TW_TYPE(Ship, hull, TW_NAMED(duty, Duty));
TW_TYPE(Flag, colour);
TW_TYPE(Tow, tug);
TW_TYPE(Route, port, toll);
TW_TYPE(Wind, strength);
TW_TYPE(Harbour, digest, repairs, towed, sighted, launched);
TW_TAG(Lamp);
TW_TAG(Crab);
TW_TAG(Open);

static void note(tw_context *tw, uint64_t value)
{
    Harbour *harbour = tw_state(tw, Harbour);

    harbour->digest = (harbour->digest ^ value) * UINT64_C(0x100000001B3);
}

static void note_real(tw_context *tw, double value)
{
    note(tw, (uint64_t)(int64_t)(value * 4096));
}

static void note_entities(tw_context *tw, const tw_entity *entities, size_t count)
{
    note(tw, count);
    for (size_t i = 0; i < count; i++)
        note(tw, (uint64_t)entities[i].generation << 32 | entities[i].index);
}

/* After the first of each type, these reads are inline: in a pool, and in several tables. */
static void sail(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_random random = tw_random_stream(tw);
    size_t count;
    const tw_entity *ships = tw_shuffled(tw, tw_state(tw, Harbour)->fleet, &count);

    for (size_t i = 0; i < count; i++) {
        const Flag *flag = tw_get(tw, ships[i], Flag);

        note(tw, flag ? flag->colour : 0);
        note(tw, (uint64_t)tw_get(tw, ships[i], Ship)->hull);
        note(tw, tw_has(tw, ships[i], Flag) + (2U * tw_has(tw, ships[i], Tow)));
        if (i == 0 && flag)
            tw_remove(tw, ships[i], Flag);
        else if (i == 1)
            tw_add(tw, ships[i], Flag, &(Flag){(uint32_t)tw_random_poisson(&random, 40)});
        else if (i == 2)
            tw_edit(tw, ships[i], Ship)->hull +=
                (int32_t)tw_random_weighted(&random, (const double[]){1, 2, 3}, 3);
    }
    note_real(tw, tw_random_normal(&random, 0, 1));
    note_real(tw, tw_random_exponential(&random, 2));
    note_real(tw, tw_math_sin(tw_singleton(tw, Wind)->strength));
}

static void inspect(tw_context *tw, const tw_batch *batch)
{
    note_entities(tw, batch->entities, batch->count);
}

static void count_repairs(tw_context *tw, const tw_batch *batch)
{
    const Ship *now = tw_read(batch, Ship), *old = tw_read_old(batch, Ship);

    for (size_t i = 0; i < batch->count; i++)
        tw_state(tw, Harbour)->repairs += now[i].hull > old[i].hull;
}

static void tow(tw_context *tw, const tw_batch *batch)
{
    const Ship *tugs = tw_read_via(batch, Ship);

    for (size_t i = 0; i < batch->count; i++)
        note(tw, (uint64_t)tugs[i].hull);
    tw_state(tw, Harbour)->towed += (uint32_t)batch->count;
}

static void look_out(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    Harbour *harbour = tw_state(tw, Harbour);
    const spatial_service *spatial = harbour->spatial;
    const tw_spatial_filter others = {.except = tw_find(tw, "tug")};
    const Duty sailing = SAILING;
    tw_spatial_hit hits[3];
    size_t count;

    const tw_entity *found = tw_lookup(tw, Ship, duty, &sailing, &count);
    note_entities(tw, found, count);
    found = tw_linked(tw, Route, port, tw_find_path(tw, "quay/crane"), &count);
    note_entities(tw, found, count);

    note(tw,
         spatial->in_box(tw, spatial, harbour->ships, (tw_spatial_box){{-4, -4}, {4, 4}}, NULL, 0));
    count = spatial->nearest_k(tw, spatial, harbour->ships, (spatial_circle){{9, 0}, 8}, &others,
                               hits, 3);
    for (size_t i = 0; i < count; i++)
        note_real(tw, hits[i].distance);
    harbour->sighted += (uint32_t)spatial->sweep(
        tw, spatial, harbour->ships, (tw_spatial_path){{-9, 0}, {9, 0}, 1}, &others, hits, 3);
}

static void crawl(tw_context *tw, const tw_batch *batch)
{
    const tw_grid *grid = tw_state(tw, Harbour)->grid;
    tw_random random = tw_random_stream(tw);
    const tw_occupant *crabs = grid->wander(tw, grid, batch, &random);
    float *tracks = grid->edit_layer(tw, grid, "tracks");

    for (size_t i = 0; i < batch->count; i++) {
        tracks[tw_grid_index(grid, crabs[i].cell)]++;
        note(tw, grid->count(tw, grid, crabs[i].cell, 1, TW_ANY_KIND));
    }
}

/* It runs when the tick has ended, so a save finds its changes and its write still waiting. */
static void launch(tw_context *tw, void *data TW_UNUSED)
{
    const tw_entity ship = tw_instantiate(tw, "ship");

    tw_edit_queued(tw, ship, Ship)->duty = SAILING;
    tw_edit(tw, tw_find_child(tw, ship, "mast"), LocalPosition)->y = -2;
    tw_edit(tw, tw_find(tw, "ketch"), Ship)->hull++;
    tw_state(tw, Harbour)->launched++;
}

static void keep_timetable(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const uint64_t step = tw_step_number(tw);

    if (step == 4)
        tw_clone_tree(tw, tw_find(tw, "ketch"));
    if (step == 12 || step == 26)
        tw_enable_system_group(tw, "beach", step == 26);
    if (step == 15 || step == 24)
        tw_enable(tw, tw_find_path(tw, "ketch/mast"), Lamp, step == 24);
    if (step == 19)
        tw_defer(tw, launch, NULL);
    if (step == 28)
        tw_drain(tw, tw_state(tw, Harbour)->newcomers, inspect, inspect, NULL);
    if (step == 30)
        tw_destroy(tw, tw_find(tw, "tug"));
    if (step == 33)
        tw_destroy(tw, tw_find_path(tw, "quay/crane"));
}

static void forecast(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const uint64_t step = tw_step_number(tw);
    const float strength = (float)step + tw_action(tw, "blow").amount;

    if (step % 6 == 0)
        tw_input_at(tw, step + 5, tw_global(tw), Wind, &(Wind){strength});
}

static void splash(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_spawn_with(tw, tw_default(tw_local), tw_default(Position));
    tw_play_sound(tw, "splash", 1, 0);
}

static void measure(tw_context *tw, const tw_events *events TW_UNUSED)
{
    const Harbour *harbour = tw_state(tw, Harbour);

    harbour->stats->record(tw, harbour->stats, "towed", harbour->towed);
}

static void hatch(tw_context *tw)
{
    const tw_occupant nest = {{2, 2}, 1};

    for (int i = 0; i < 3; i++)
        tw_grid_spawn(tw, tw_state(tw, Harbour)->grid, &nest, tw_default(Crab));
}

static void register_types(tw_context *tw)
{
    tw_component(tw, Position);
    tw_component(tw, LocalPosition);
    tw_component(tw, Crab);
    tw_component(tw, Open);
    tw_component_with(tw, Ship, TW_WATCHED);
    tw_component_with(tw, Flag, TW_SPARSE);
    tw_component_with(tw, Route, TW_BUFFER);
    tw_component_with(tw, Wind, TW_SINGLETON);
    tw_component_with(tw, Lamp, TW_ENABLEABLE);
    tw_index(tw, Ship, duty);
    tw_link(tw, Tow, tug, TW_LINK_DESTROY);
    tw_link(tw, Route, port, TW_LINK_REMOVE);
}

static tw_status register_systems(tw_context *tw)
{
    tw_system(tw, "forecast", TW_INPUT, NULL, forecast);
    tw_system(tw, "inspect", TW_FIXED, "modified Ship", inspect);
    tw_system(tw, "relight", TW_FIXED, "Lamp, changed LocalPosition", inspect);
    tw_system(tw, "sail", TW_FIXED, NULL, sail);
    tw_system(tw, "tow", TW_FIXED, "Tow, Ship via Tow.tug", tow);
    tw_system(tw, "look_out", TW_FIXED, NULL, look_out);
    tw_system(tw, "crawl", TW_FIXED, "Crab, mut tw_occupant", crawl);
    tw_system(tw, "keep_timetable", TW_FIXED, NULL, keep_timetable);
    tw_system(tw, "splash", TW_UPDATE, NULL, splash);
    return tw_register_system_group(
        tw, TW_DESC(tw_system_group_desc, .name = "beach", .systems = "crawl", .required = "Crab"));
}

static tw_status init(tw_context *tw)
{
    Harbour *harbour = tw_state(tw, Harbour);
    const tw_subscription group = harbour->subscriptions = tw_group(tw);

    harbour->spatial = tw_use(tw, SPATIAL_SERVICE, SPATIAL_VERSION, spatial_service);
    harbour->stats = tw_use(tw, TW_STATS_SERVICE, TW_STATS_VERSION, tw_stats);
    harbour->grid = tw_use_grid(tw);
    if (!harbour->spatial || !harbour->stats)
        return TW_FAILED;
    register_types(tw);
    harbour->ships = harbour->spatial->open_wrapped(tw, harbour->spatial, "Ship", 4);
    harbour->stats->add_column(tw, harbour->stats, "towed", TW_STATS_SUM);
    harbour->fleet = tw_query_new(tw, "Ship");
    tw_gather(tw, group, tw_observe(tw, TW_MODIFIED, "Ship", count_repairs));
    harbour->newcomers = tw_gather(tw, group, tw_monitor(tw, "Ship"));
    tw_gather(tw, group, tw_on(tw, tw_measuring, measure));
    tw_bind(tw, "blow", "space");
    tw_on_start(tw, hatch);
    return register_systems(tw);
}

static void finish(tw_context *tw)
{
    const Harbour *harbour = tw_state(tw, Harbour);

    tw_log(tw, TW_INFO,
           "%" PRIu32 " repairs, %" PRIu32 " towed, %" PRIu32 " sighted, %" PRIu32 " launched",
           harbour->repairs, harbour->towed, harbour->sighted, harbour->launched);
    harbour->spatial->close(tw, harbour->spatial, harbour->ships);
    tw_dispose(tw, harbour->subscriptions);
}

TW_PLUGIN_NEEDS("harbour", "1.1", Harbour, init, finish, "motion, transform, spatial, grid, stats");
