/* What an entity starts with: components, their values and their switches. Zeroed is empty. */
#pragma once
#include "context/world.h"

struct ingredient {
    struct type *type;
    size_t at;      /* where its values start in the recipe's; they are not aligned */
    uint32_t count; /* of values: a buffer's length, and otherwise one */
    bool off;
};

struct recipe {
    ARRAY(struct ingredient) ingredients;
    byte_array values;
    struct table *archetype; /* set by recipe_finish */
};

struct ingredient *recipe_find(const struct recipe *recipe, const struct type *type);

/* Finds the type, or adds it with its defaults in place of any other tag of its partition. Null
 * without memory. */
struct ingredient *recipe_add(struct recipe *recipe, struct type *type);

/* Replaces an ingredient's values with `count` defaults. False without memory. */
bool recipe_reset(struct recipe *recipe, struct ingredient *ingredient, uint32_t count);

static inline char *recipe_value(const struct recipe *recipe, const struct ingredient *ingredient,
                                 size_t item)
{
    const size_t size = ingredient->type->layout.bytes;

    return size && ingredient->count ? recipe->values.items + ingredient->at + item * size : NULL;
}

/* False without memory. */
bool recipe_copy(struct recipe *recipe, const struct recipe *original);

/* Finds the archetype, once all ingredients are in. */
tw_status recipe_finish(struct recipe *recipe, struct store *store, struct error *error);

/* Consecutive rows of a staging table. */
struct staged_rows {
    struct table *table;
    uint32_t first;
    size_t count;
};

/* Spawns entities of an archetype with the defaults. On failure the run has failed. */
bool rows_spawn(struct staged_rows *rows, tw_world *world, struct table *archetype, size_t count,
                const char *site);

/* Gives each of the new rows a copy of one value, or of a buffer's items. False without memory. */
bool rows_set(const struct staged_rows *rows, const struct type *type, const void *values,
              size_t count);
void rows_switch_off(const struct staged_rows *rows, const struct type *type);

/* Sets all the ingredients of the recipe whose archetype the rows have. False without memory. */
bool rows_fill(const struct staged_rows *rows, const struct recipe *recipe);

/* Queues the ingredients for an entity that exists, replacing its values. False without memory. */
bool recipe_give(const struct recipe *recipe, tw_world *world, tw_entity entity);

void recipe_free(struct recipe *recipe);
