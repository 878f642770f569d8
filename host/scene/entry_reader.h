/* Reading the tags, components and switches that entries and prefabs have in common. */
#pragma once
#include "reflect/value_reader.h"
#include "scene/recipe.h"
#include "scene/selection.h"

struct entry_reader {
    struct value_reader values; /* first, so that its callbacks can find the rest */
    tw_world *world;
    const struct selection *selection; /* as in a plan */
    bool skip_unknown;
    struct map warned; /* a pool of the unknown names that were skipped */
};

/* Adds what an object lists to a recipe, which may hold a prefab's. New tags are registered. */
tw_status entry_read(struct entry_reader *reader, struct recipe *recipe, json_t *object,
                     const struct place *place);

/* Logs the reader's error as a warning, and what comes of it. */
void entry_warn(struct entry_reader *reader, const char *outcome);

/* A value_reader's `excuse`, for an entry_reader. `field` is null for an unknown component. */
tw_status entry_excuse(struct value_reader *values, const char *type, const char *field);
