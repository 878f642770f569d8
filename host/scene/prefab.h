/* A prefab. It is kept as bytes that name its components and fields, so that it outlasts a change
 * of layout and can go in a snapshot as it is; its tree is made from them when it is needed. */
#pragma once
#include "io/stream.h"
#include "scene/redirect.h"
#include "scene/tree.h"
#include "store/loader.h"

struct prefab;

/* Null without memory. */
struct prefab *prefab_new(const struct tree *tree);
/* Null is ignored. */
void prefab_free(struct prefab *prefab);

const char *prefab_name(const struct prefab *prefab);

/* The tree for the world's present layouts, without the components that it no longer has. It may
 * not be finished yet. Null with the reason in `error`. */
struct tree *prefab_tree(struct prefab *prefab, tw_world *world, struct error *error);

/* Has the loader of a restore note or refuse what the recipes would lack. */
bool prefab_judge(const struct prefab *prefab, struct loader *loader);

/* Passes the handles that it holds, of entities outside itself, through a redirection. False
 * without memory. */
bool prefab_redirect(struct prefab *prefab, struct redirection *redirection);

/* For when types or layouts may change. */
void prefab_forget_recipe(struct prefab *prefab);

void prefab_write(const struct prefab *prefab, struct writer *writer);
/* Converts it to the layouts of `types`, unless that is null. Null on failure. */
struct prefab *prefab_read(struct reader *reader, struct types *types);
