/* The service of the `shard` plugin, which spreads one world over the ranks of an MPI job.
 * Since 1.1.
 *
 * A function that is "for all ranks" must be called by each at the same point of the run, and not
 * in a parallel job. A failure of any function fails the run, which ends it on every rank. */
#ifndef TICKWELL_PLUGINS_SHARD_H
#define TICKWELL_PLUGINS_SHARD_H

#include <tickwell/plugins/motion.h>

/* The name and the version by which to ask for the service. */
#define TW_SHARD_SERVICE "tw_shard"
#define TW_SHARD_VERSION 1

/* An event without data: the moment to build what lists the ghosts, such as a grid. As a step
 * begins, it comes before the model's handlers of *fixed update started*. It may come earlier as
 * well, before the observers of links' policies and before the handlers of messages, so do not
 * count on how often. Its handlers must not write the world or queue changes, and their reads are
 * not checked. */
#define TW_SHARD_BEFORE_HANDLERS "shard.before_handlers"

/* The plugin gives it to the members of each tree whose root has no Position. Every rank has its
 * own copy of those, as of the global entity. */
TW_TAG(tw_everywhere);

/* The numbers from `first` up to, but without, `end`. */
typedef struct tw_shard_range {
    uint64_t first, end;
} tw_shard_range;

/* Figures about some values that do not depend on their order. All zeroes is empty. */
typedef struct tw_shard_tally {
    uint64_t count;
    double least, most; /* zero while there is no value */
    tw_sum sum;
} tw_shard_tally;

/* Counts one more value in a tally. */
static inline void tw_shard_tally_add(tw_shard_tally *tally, double value)
{
    value += 0.0; /* so that there is only one zero */
    tally->least = tally->count ? __builtin_fmin(tally->least, value) : value;
    tally->most = tally->count ? __builtin_fmax(tally->most, value) : value;
    tally->count++;
    tw_sum_add(&tally->sum, &value, 1);
}

/* This rank's part of space, as of the last hand-over. It sees all that is within `halo` of it. */
typedef struct tw_shard_region {
    Position least, most; /* may be infinite */
    Position period;      /* of space along each axis; zero where it does not wrap */
    float halo;
} tw_shard_region;

/* What this rank has sent to others since the start, apart from sums and other collective calls. */
typedef struct tw_shard_traffic {
    uint64_t bytes, messages;
} tw_shard_traffic;

/* The whole world, in figures that do not depend on the number of ranks. */
typedef struct tw_shard_summary {
    uint64_t entities;
    uint64_t checksum; /* of entities, singletons and waiting messages, but not plugin state */
} tw_shard_summary;

/* The service. Each function takes the service itself after the context. */
typedef struct tw_shard tw_shard;
struct tw_shard {
    /* This rank's number, from 0, and how many ranks there are. */
    uint32_t (*rank)(tw_context *tw, const tw_shard *shard);
    uint32_t (*ranks)(tw_context *tw, const tw_shard *shard);

    /* For filling a new world: this rank's share of the numbers below `count`. Once it has been
     * called, an entity that is spawned with an id before the first step must be spawned by just
     * one rank, or else by all. */
    tw_shard_range (*share)(tw_context *tw, const tw_shard *shard, uint64_t count);

    /* Has a registered event emitted to `to`, wherever that lives, as the next step starts. Those
     * of one step arrive in the order of `from`, and those of one sender in the order of sending.
     * One whose target is then dead is dropped. `from` is the id of an entity of this rank whose
     * spawn is not cancelled, or {TW_KEY_GLOBAL} for the global entity. If that is on every rank,
     * each must send the same. A null payload means the defaults, and fields that are not listed
     * arrive as zeroes. Callable where tw_post is, so in jobs too. */
    void (*send)(tw_context *tw, const tw_shard *shard, tw_stable_id from, tw_entity to,
                 const tw_type *event, const void *payload);

    /* For all ranks: replaces each one's tally with that of all their values. */
    tw_status (*total)(tw_context *tw, const tw_shard *shard, tw_shard_tally *tally);

    /* For all ranks, from a `fixed` system without a query: submits, delivers posts and hands over
     * now, as after a step, so that owners and ghosts follow the present positions. Messages go on
     * waiting, and a grid of `spatial` needs its own `refresh`. */
    tw_status (*exchange)(tw_context *tw, const tw_shard *shard);

    tw_shard_region (*region)(tw_context *tw, const tw_shard *shard);
    tw_shard_traffic (*traffic)(tw_context *tw, const tw_shard *shard);

    /* For all ranks, between ticks or in a handler of *fixed update completed*. It first submits,
     * delivers posts and hands over. */
    tw_status (*summarize)(tw_context *tw, const tw_shard *shard, tw_shard_summary *summary);

    /* Likewise: writes a small snapshot to `path` and the entities to the folder `path`.parts,
     * which all ranks must see. An earlier save stays whole until this one is. */
    tw_status (*save)(tw_context *tw, const tw_shard *shard, const char *path);

    /* For all ranks, between tw_world_check and tw_world_start, with what tw_set_start_snapshot was
     * given: reads the entities of such a save. After an ordinary snapshot it does nothing. */
    tw_status (*load)(tw_context *tw, const tw_shard *shard, const char *path, uint32_t flags);
};

/* `send` for an event of type T, with a pointer to its payload. */
#define tw_shard_send(tw, shard, from, to, T, ...) \
    (shard)->send(tw, shard, from, to, TW_TYPE_OF(T), TW_CHECKED_(T, __VA_ARGS__))

#endif
