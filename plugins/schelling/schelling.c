/* Schelling's model of segregation: an agent with too few of its own group nearby moves away. */
#include <tickwell/plugins/grid.h>

typedef struct {
    bool happy; /* at its last turn */
} Resident;
TW_TYPE(Resident, happy);

typedef struct {
    uint32_t agents, radius, least;
    const tw_grid *grid;
    tw_query *residents;
} Town;
TW_OPAQUE_TYPE(Town);

static void settle(tw_context *tw)
{
    const Town *town = tw_state(tw, Town);
    tw_random random = tw_random_stream(tw);

    for (size_t i = tw_count(tw, town->residents); i < town->agents; i++) {
        const tw_occupant home = {town->grid->random_empty(tw, town->grid, &random), i % 2};
        tw_grid_spawn(tw, town->grid, &home, tw_default(Resident));
    }
}

static void choose(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const Town *town = tw_state(tw, Town);
    const tw_grid *grid = town->grid;
    tw_random random = tw_random_stream(tw);
    size_t count;
    const tw_entity *agents = tw_shuffled(tw, town->residents, &count);

    for (size_t i = 0; i < count; i++) {
        const tw_occupant *home = tw_get(tw, agents[i], tw_occupant);
        const size_t alike = grid->count(tw, grid, home->cell, town->radius, home->kind) - 1;

        tw_edit(tw, agents[i], Resident)->happy = alike >= town->least;
        if (alike < town->least)
            grid->move(tw, grid, agents[i], grid->random_empty(tw, grid, &random));
    }
}

static tw_status init(tw_context *tw)
{
    Town *town = tw_state(tw, Town);
    const tw_grid *grid = town->grid = tw_use_grid(tw);

    town->agents = (uint32_t)tw_config_integer_between(tw, "agents", 0, 0, grid->cells);
    town->radius = (uint32_t)tw_config_integer_between(tw, "radius", 2, 0, 1000);
    town->least = (uint32_t)tw_config_integer_between(tw, "least", 8, 0, 1000000);
    tw_component(tw, Resident);
    town->residents = tw_query_new(tw, "Resident, tw_occupant");
    tw_on_start(tw, settle);
    return tw_system(tw, "choose", TW_FIXED, NULL, choose);
}

TW_PLUGIN_NEEDS("schelling", "1.1", Town, init, NULL, "grid");
