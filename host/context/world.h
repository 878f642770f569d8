/* A world: the layers below, joined. */
#pragma once
#include "change/changes.h"
#include "context/context.h"

#include <tickwell/embed.h>

enum { WORLD_FLAGS = TW_STRICT | TW_RELOADABLE };

enum stage {
    STAGE_BUILDING,     /* plugins are added; the host's context may register */
    STAGE_INITIALISING, /* init hooks run, at the start or in a reload */
    STAGE_RUNNING,
    STAGE_STOPPING,
    STAGE_STOPPED
};

/* State that a higher folder keeps for each world. The address of its kind is its key. */
struct attachment_kind {
    size_t size;
    /* Prepares the zeroed data that world_need has made. May be null. */
    void (*start)(void *data, tw_world *world);
    /* Frees the data when the world is freed, after its shutdown, newest attachment first. */
    void (*free)(void *data);
    /* Called when all that a plugin owns is dropped. May be null. */
    void (*drop_owner)(void *data, owner_id owner);
};

struct attachment {
    const struct attachment_kind *kind;
    void *data;
};

/* Set during init, and so safe for any thread to read. */
struct seal {
    const char *reason; /* null unless the world is sealed */
    owner_id owner;
    bool has_made_strict;
};

struct tw_world {
    struct thread_state thread; /* the main thread's */
    struct store store;
    struct changes changes;
    struct subscriptions subscriptions;
    struct authors authors;
    struct logger logger;
    tw_world_desc options; /* with the defaults filled in */
    struct seal seal;
    enum stage stage;
    bool was_populated; /* the first submission has been made */
    bool was_loaded;    /* from a snapshot, instead of the scenes */
    bool was_ready;
    _Atomic bool quit;
    ARRAY(tw_context *) contexts; /* by owner */
    ARRAY(struct attachment) attachments;
    struct ticking *ticking; /* tick/ticking.h */
    struct plugins *plugins; /* plugin/plugins.h */
};

/* Without a load, for the calls that wait on memory. */
static inline tw_world *world_of_main_thread(struct thread_state *thread)
{
    return (tw_world *)((char *)thread - offsetof(tw_world, thread));
}

static inline tw_status world_status(const tw_world *world)
{
    return world->thread.calls.failure.status;
}

/* Whether the world is sealed against the caller. */
static inline bool context_is_shut_out(const tw_context *tw)
{
    return tw->world->seal.reason && tw->world->seal.owner != tw->author->owner;
}

/* TW_BAD_INPUT, with the reason in `error`, if the world is sealed. `act` follows "cannot". */
tw_status world_check_seal(const tw_world *world, const char *act, struct error *error);

/* Adds an owner and returns its context, which lasts as long as the world. Null without memory. */
tw_context *world_add_owner(tw_world *world, const char *name);

/* The world's data of that kind, or null. */
void *world_attachment(const tw_world *world, const struct attachment_kind *kind);

/* The same, made if there is none. Null without memory. */
void *world_need(tw_world *world, const struct attachment_kind *kind);

/* Takes over data that was made ahead of the world. Without memory, frees it and returns false. */
bool world_attach(tw_world *world, const struct attachment_kind *kind, void *data);
