/* Who does things: owners (the host and each plugin) and the authors that act for them. */
#pragma once
#include "base/array.h"
#include "base/map.h"

#include <tickwell/core.h>

typedef uint32_t owner_id;
enum { HOST_OWNER = 0 };

/* A system, handler or hook, or an owner acting outside them. Authors are interned and last as long
 * as the world, so a reloaded plugin gets the same ones. */
struct author {
    owner_id owner;
    const char *plugin; /* "fish" */
    const char *kind;   /* "system", "observer", "handler", "plugin", ... */
    const char *name;   /* "fish.eat" */
    /* While changes are traced, an observer acts as a variant of its `root` author that also says
     * whose change it was called `after`. */
    struct author *root;
    struct author *after;
    struct map variants;
    struct map namesakes;    /* its unnamed subscriptions, by target; kept on the root */
    struct author *namesake; /* the root author of the same name that was made before it */
    uint64_t dropped;        /* commands on dead handles; kept on the root */
};

struct authors {
    ARRAY(struct author *) all; /* in order of creation */
    struct map by_key;
    struct map by_name; /* to the newest root author of that name */
    struct map texts;   /* also the world's pool for other text that must outlast a plugin */
};

/* Null without memory. */
struct author *authors_intern(struct authors *authors, owner_id owner, const char *plugin,
                              const char *kind, const char *name);
/* Without memory, `author` itself. */
struct author *authors_chain(struct authors *authors, struct author *author, struct author *after);
void authors_free(struct authors *authors);
