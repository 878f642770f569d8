/* Wolves eat sheep, and sheep eat grass. The layer "bare" has the steps until a cell has grass. */
#include <tickwell/plugins/grid.h>

typedef struct {
    float energy;
} Animal;
TW_TYPE(Animal, energy);
TW_TAG(Sheep);
TW_TAG(Wolf);
enum { SHEEP, WOLF }; /* their kinds on the grid */

typedef struct {
    float gain[2], breeding[2], regrowth;
    const tw_grid *grid;
} Meadow;
TW_OPAQUE_TYPE(Meadow);

static void live(tw_context *tw, const tw_batch *batch)
{
    const Meadow meadow = *tw_state(tw, Meadow);
    const tw_grid *grid = meadow.grid;
    const int kind = tw_batch_has(batch, Wolf) ? WOLF : SHEEP;
    tw_random random = tw_random_stream(tw);
    const tw_occupant *at = grid->wander(tw, grid, batch, &random);
    Animal *animal = tw_write(batch, Animal);
    float *bare = grid->edit_layer(tw, grid, "bare");

    for (size_t i = 0; bare && i < batch->count; i++) {
        const size_t here = tw_grid_index(grid, at[i].cell);
        const bool grazes = kind == SHEEP && here < grid->cells && bare[here] <= 0;
        const bool hunts = kind == WOLF && grid->count(tw, grid, at[i].cell, 0, SHEEP) > 0;
        if (grazes)
            bare[here] = meadow.regrowth;
        if (hunts)
            grid->destroy(tw, grid, grid->random_occupant(tw, grid, at[i].cell, 0, SHEEP, &random));
        animal[i].energy += grazes || hunts ? meadow.gain[kind] - 1 : -1;
    }
    for (size_t i = 0; i < batch->count; i++) /* deaths and births are faster in separate loops */
        if (animal[i].energy <= 0)
            tw_destroy(tw, batch->entities[i]);
    for (size_t i = 0; i < batch->count; i++)
        if (tw_random_float(&random) < meadow.breeding[kind] && animal[i].energy > 0) {
            animal[i].energy /= 2;
            tw_spawn_with(tw, tw_value(tw_occupant, &at[i]), tw_value(Animal, &animal[i]),
                          {kind == WOLF ? TW_TYPE_OF(Wolf) : TW_TYPE_OF(Sheep), NULL});
        }
}

static tw_status init(tw_context *tw)
{
    Meadow *meadow = tw_state(tw, Meadow);

    meadow->gain[SHEEP] = (float)tw_config_number_between(tw, "sheep_gain", 5, 0, 1e6);
    meadow->gain[WOLF] = (float)tw_config_number_between(tw, "wolf_gain", 13, 0, 1e6);
    meadow->breeding[SHEEP] = (float)tw_config_number_between(tw, "sheep_breeding", 0.4, 0, 1);
    meadow->breeding[WOLF] = (float)tw_config_number_between(tw, "wolf_breeding", 0.2, 0, 1);
    meadow->regrowth = (float)tw_config_integer_between(tw, "regrowth", 10, 0, 1000000);
    meadow->grid = tw_use_grid(tw);
    tw_component(tw, Animal);
    tw_partition(tw, "Sheep, Wolf");
    tw_system(tw, "sheep", TW_FIXED, "Sheep, mut Animal, mut tw_occupant", live);
    return tw_system(tw, "wolves", TW_FIXED, "Wolf, mut Animal, mut tw_occupant", live);
}

TW_PLUGIN_NEEDS("wolves", "1.1", Meadow, init, NULL, "grid");
