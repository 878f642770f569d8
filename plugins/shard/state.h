/* The plugin's state, and the small questions about entities that all its parts ask. */
#pragma once
#include "ranks.h"
#include "regions.h"
#include "roster.h"

struct request;

struct route {
    uint32_t rank;
    tw_entity root;
};

/* In order of rank, with each tree at most once for each. */
typedef LIST(struct route) route_list;

/* A turn of tw_usage, and the callback that wrote in it. Null for no write. */
struct write {
    uint64_t turn;
    const char *writer;
};

/* Of one component: the first write that the ghosts do not show, in their values and in look-ups.
 */
struct lag {
    struct write values, lookups;
    bool owns_data;
};

typedef struct shard {
    /* Listed, and set only in the snapshot of a save: which files have its entities. */
    uint64_t save_token;
    uint32_t save_parts;
    /* Listed too. It rises in each hand-over, alike on all ranks, and orders the waiting messages.
     */
    uint32_t epoch;

    struct run run;
    struct ranks ranks;
    struct regions regions;
    struct roster roster;
    struct roster names; /* those that this rank has numbered in the step `named_at` */
    uint64_t named_at;
    tw_query *identified; /* all that this rank has, apart from ghosts */
    tw_query *unidentified;
    tw_query *placed;
    tw_query *placeless;
    tw_query *everywhere;
    tw_query *ghosts;
    tw_subscription subscriptions;

    entity_list outskirts;    /* in a hand-over: arrivals, and all not deep in the region */
    route_list mirrored;      /* the trees of which other ranks have ghosts */
    LIST(struct lag) lags;    /* by id */
    byte_list reads;          /* of ghosts, until their owners have judged them */
    rank_list owners_of_dead; /* of the ghosts that have been buried since the last hand-over */
    struct write first_move;  /* a write of Position since the ghosts were chosen */
    tw_id ghost_tag, stable_id;

    uint64_t balance_every;
    uint64_t next_balance; /* the first step at which the cuts may move again */
    const char *save_path;
    uint64_t save_every;

    const tw_type *recent_event; /* the last that a message had, and its hash */
    uint32_t recent_hash;
    uint32_t lost_hash; /* of the last event whose messages were dropped */
    struct request *request;
    uint32_t alike_below; /* entities with lower indices are alike on all ranks */
    bool has_diverged;    /* the ranks may have spawned different things */
    bool has_warned;
    bool has_warned_of_order;
    bool has_warned_of_save;
    bool has_just_saved; /* as the last step ended, by the setting `save` */
    bool has_agreed;
    bool keeps_all_mail;  /* a load is under way that may not drop any */
    bool may_have_copies; /* among the messages that this hand-over has brought */
    bool has_submitted;   /* perhaps nothing, but that too brings the look-ups up to date */
    bool is_shared_out;   /* each entity that the start has given an id is on one rank, or on all */
    bool is_ready;
    bool has_stepped;
    bool is_stepping; /* from a step's beginning until its last hand-over */
    bool is_settling;
    bool is_between_steps; /* handlers that end a step, or get its messages, are running */
    bool is_amid_step;     /* posts may be waiting with any handle in them, so no ghost may go */
    bool keeps_owners;     /* the hand-over under way moves only newborns */
    bool is_unsettled;     /* something has happened that other ranks must yet hear of */
    bool is_quitting;
    bool has_finished;
} tw_shard_state;

TW_TYPE(tw_shard_state, save_token, save_parts, epoch);

/* Whether a tw_usage is of values. Two types stand for which entities there are, and for names. */
static inline bool stands_for_values(const struct shard *shard, tw_id component)
{
    return component != shard->ghost_tag && component != shard->stable_id;
}

/* Only those can have links or indexes. The answer is the same on all ranks. */
static inline bool has_watched_components(tw_context *tw)
{
    for (tw_id id = 1; id < tw_id_limit(tw); id++) {
        if (tw_component_flags_of(tw, id) & TW_WATCHED)
            return true;
    }
    return false;
}

/* Zero if it has none. */
static inline uint64_t id_of(tw_context *tw, tw_entity entity)
{
    const tw_stable_id *id = tw_get(tw, entity, tw_stable_id);

    return id ? id->value : 0;
}

static inline uint64_t id_for_packer(tw_context *tw, tw_entity entity, void *data TW_UNUSED)
{
    return id_of(tw, entity);
}

/* What stands for a handle on other ranks. */
static inline uint64_t key_of(tw_context *tw, tw_entity entity)
{
    if (tw_is_null(entity))
        return TW_KEY_NULL;
    if (tw_same(entity, tw_global(tw)))
        return TW_KEY_GLOBAL;
    return tw_alive(tw, entity) ? id_of(tw, entity) : TW_KEY_DEAD;
}

static inline bool is_everywhere(tw_context *tw, tw_entity entity)
{
    return tw_same(entity, tw_global(tw)) || tw_has(tw, entity, tw_everywhere);
}

static inline tw_entity root_of(tw_context *tw, tw_entity entity)
{
    for (tw_entity parent; !tw_is_null(parent = tw_parent(tw, entity));)
        entity = parent;
    return entity;
}

/* The entity after `at` in a parents-first walk from `top`, or null. */
static inline tw_entity next_in_tree(tw_context *tw, tw_entity top, tw_entity at, bool descends)
{
    tw_entity next = descends ? tw_first_child(tw, at) : tw_null();

    for (; tw_is_null(next) && !tw_same(at, top); at = tw_parent(tw, at))
        next = tw_next_sibling(tw, at);
    return next;
}

static inline void append_tree(struct run *run, entity_list *list, tw_entity top)
{
    for (tw_entity at = top; !tw_is_null(at); at = next_in_tree(run->tw, top, at, true))
        (void)list_push(run, list, at);
}

/* Lists the members of the trees that go to one rank, from route `first` on. Returns the route
 * after those. */
static inline size_t list_trees(struct run *run, const route_list *routes, size_t first,
                                entity_list *members)
{
    size_t next = first;

    members->count = 0;
    for (; next < routes->count && routes->items[next].rank == routes->items[first].rank; next++)
        append_tree(run, members, routes->items[next].root);
    return next;
}

static inline void append_matches(struct run *run, entity_list *list, const tw_query *query)
{
    for (const tw_batch *batch = tw_first(run->tw, query); batch; batch = tw_next(batch))
        list_append(run, list, batch->entities, batch->count);
}
