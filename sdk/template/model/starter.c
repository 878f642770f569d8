/* A rumour spreads among people who wander over a grid, until all who know it are bored. */
#include "starter.h"

typedef struct {
    uint32_t people;
    double telling, boredom;
    const tw_grid *grid;
    tw_query *everyone;
} State;

TW_OPAQUE_TYPE(State);

/* The scene has placed the first who knows; the others go anywhere. */
static void populate(tw_context *tw)
{
    const State *state = tw_state(tw, State);
    tw_random random = tw_random_stream(tw);

    for (size_t i = tw_count(tw, state->everyone); i < state->people; i++) {
        const tw_occupant place = {state->grid->random_empty(tw, state->grid, &random), 0};

        tw_grid_spawn(tw, state->grid, &place, tw_default(Person));
    }
}

static void gossip(tw_context *tw, Person *teller, tw_cell cell, tw_random *random)
{
    const State *state = tw_state(tw, State);
    const tw_entity near =
        state->grid->random_occupant(tw, state->grid, cell, 1, TW_ANY_KIND, random);
    Person *listener = tw_edit(tw, near, Person);

    if (listener && listener->mood == UNAWARE && tw_random_double(random) < state->telling) {
        *listener = (Person){.mood = SPREADING, .has_heard = true};
        teller->told++;
    }
    if (tw_random_double(random) < state->boredom)
        teller->mood = BORED;
}

/* People act one after another, in a new order in each step. All chance comes from the world's
 * streams, so a seed gives the same run on every machine. */
static void act(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const State *state = tw_state(tw, State);
    const tw_grid *grid = state->grid;
    tw_random random = tw_random_stream(tw);
    size_t count;
    const tw_entity *people = tw_shuffled(tw, state->everyone, &count);

    for (size_t i = 0; i < count; i++) {
        Person *person = tw_edit(tw, people[i], Person);
        tw_occupant *place = tw_edit(tw, people[i], tw_occupant);

        grid->move(tw, grid, people[i], grid->random_neighbour(tw, grid, place->cell, 1, &random));
        if (person->mood == SPREADING)
            gossip(tw, person, place->cell, &random);
        place->kind = (uint8_t)person->mood; /* the grid draws each kind in its own colour */
    }
}

static tw_status init(tw_context *tw)
{
    State *state = tw_state(tw, State);

    state->grid = tw_use_grid(tw);
    state->people = (uint32_t)tw_config_integer_between(tw, "people", 1, 1, state->grid->cells);
    state->telling = tw_config_number_between(tw, "telling", 0.5, 0, 1);
    state->boredom = tw_config_number_between(tw, "boredom", 0.05, 0, 1);
    tw_component(tw, Person);
    state->everyone = tw_query_new(tw, "Person, tw_occupant");
    tw_on_start(tw, populate);
    return tw_system(tw, "act", TW_FIXED, NULL, act);
}

TW_PLUGIN_NEEDS("starter", "0.1", State, init, NULL, "grid");
