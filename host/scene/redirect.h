/* Replacing the handles in entity fields, in arrays and buffers too. */
#pragma once
#include "scene/recipe.h"

/* Is the first member of whatever else `target` needs. */
struct redirection {
    tw_entity (*target)(struct redirection *redirection, tw_entity entity);
    size_t row; /* which of the rows is being visited, from zero */
};

void redirect_values(struct redirection *redirection, const tw_type *layout, char *values,
                     size_t count);
void redirect_recipe(struct redirection *redirection, struct recipe *recipe);
void redirect_rows(struct redirection *redirection, const struct staged_rows *rows);
