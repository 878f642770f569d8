/* Wolves eat sheep, and sheep eat grass. The layer "bare" has the steps until a cell has grass. */
#include <tickwell/plugins/grid.h>

typedef struct {
    float energy;
} Animal;
TW_TYPE(Animal, energy);
TW_TAG(Sheep);
TW_TAG(Wolf);
enum { SHEEP, WOLF };
static const tw_type *const species[] = {TW_TYPE_OF(Sheep), TW_TYPE_OF(Wolf)};

typedef struct {
    int64_t sheep, wolves;
    float gain[2], breeding[2], regrowth;
    const tw_grid *grid;
} Meadow;
TW_OPAQUE_TYPE(Meadow);

static void stock(tw_context *tw)
{
    const Meadow meadow = *tw_state(tw, Meadow);
    const int64_t total = tw_find_all(tw, "Animal", NULL, 0) ? 0 : meadow.sheep + meadow.wolves;
    tw_random random = tw_random_stream(tw);

    for (int64_t i = 0; i < total; i++) {
        const tw_occupant at = {meadow.grid->random_cell(tw, meadow.grid, &random),
                                i >= meadow.sheep};
        const Animal animal = {tw_random_range(&random, 1, 2 * meadow.gain[at.kind])};
        tw_grid_spawn(tw, meadow.grid, &at, tw_value(Animal, &animal), {species[at.kind], NULL});
    }
}

static void live(tw_context *tw, const tw_batch *batch)
{
    const Meadow meadow = *tw_state(tw, Meadow);
    const tw_grid *grid = meadow.grid;
    const int kind = tw_batch_has(batch, Wolf) ? WOLF : SHEEP;
    float *grass = grid->edit_layer(tw, grid, "bare");
    Animal *animal = tw_write(batch, Animal);
    tw_occupant *at = tw_write(batch, tw_occupant);
    tw_random random = tw_random_stream(tw);

    for (size_t i = 0; grass && i < batch->count; i++) {
        const tw_cell to = grid->random_neighbour(tw, grid, at[i].cell, 1, &random);
        if (!grid->move_row(tw, grid, batch->entities[i], &at[i], to))
            continue; /* it has been eaten, and is nowhere */
        float *bare = &grass[tw_grid_index(grid, to)];
        const bool eats = kind == SHEEP ? *bare <= 0 : grid->count(tw, grid, to, 0, SHEEP) > 0;
        if (eats && kind == SHEEP)
            *bare = meadow.regrowth;
        else if (eats)
            grid->destroy(tw, grid, grid->random_occupant(tw, grid, to, 0, SHEEP, &random));
        animal[i].energy += eats ? meadow.gain[kind] - 1 : -1;
        if (animal[i].energy <= 0)
            grid->destroy(tw, grid, batch->entities[i]);
    }
    for (size_t i = 0; i < batch->count; i++) { /* spawns are fastest in a row */
        if (tw_random_float(&random) < meadow.breeding[kind] && !tw_is_nowhere(at[i].cell)) {
            animal[i].energy /= 2;
            tw_grid_spawn(tw, grid, &at[i], tw_value(Animal, &animal[i]), {species[kind], NULL});
        }
    }
}

static void grow(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    const tw_grid *grid = tw_state(tw, Meadow)->grid;
    float *bare = grid->edit_layer(tw, grid, "bare");

    for (size_t i = 0; bare && i < grid->cells; i++)
        bare[i]--;
}

static tw_status init(tw_context *tw)
{
    Meadow *meadow = tw_state(tw, Meadow);

    meadow->sheep = tw_config_integer_between(tw, "sheep", 1000, 0, 10000000);
    meadow->wolves = tw_config_integer_between(tw, "wolves", 500, 0, 10000000);
    meadow->gain[SHEEP] = (float)tw_config_number_between(tw, "sheep_gain", 5, 0, 1e6);
    meadow->gain[WOLF] = (float)tw_config_number_between(tw, "wolf_gain", 13, 0, 1e6);
    meadow->breeding[SHEEP] = (float)tw_config_number_between(tw, "sheep_breeding", 0.4, 0, 1);
    meadow->breeding[WOLF] = (float)tw_config_number_between(tw, "wolf_breeding", 0.2, 0, 1);
    meadow->regrowth = (float)tw_config_integer_between(tw, "regrowth", 10, 0, 1000000);
    meadow->grid = tw_use_grid(tw);
    tw_component(tw, Animal);
    tw_partition(tw, "Sheep, Wolf");
    tw_on_start(tw, stock);
    tw_system(tw, "sheep", TW_FIXED, "Sheep, mut Animal, mut tw_occupant", live);
    tw_register_system(tw, TW_DESC(tw_system_desc, .name = "wolves", .run = live, .after = "sheep",
                                   .query = "Wolf, mut Animal, mut tw_occupant", .before = "grow"));
    return tw_system(tw, "grow", TW_FIXED, NULL, grow);
}

TW_PLUGIN_NEEDS("wolves", "1.1", Meadow, init, NULL, "grid");
