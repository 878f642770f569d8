/* All that knows MPI. With one rank, nothing here calls it. A rank that waits gives up its core. */
#pragma once
#include "list.h"

#include <tickwell/plugins/shard.h>

struct channel;

struct ranks {
    struct run *run;
    uint32_t own;
    uint32_t count;          /* zero until ranks_join */
    struct channel *channel; /* null for one rank */
    tw_shard_traffic traffic;
};

/* Whether the environment shows that a launcher, such as mpirun or srun, started the process. */
bool ranks_were_launched(void);

/* On failure there is one rank. */
void ranks_join(struct ranks *ranks, bool with_mpi);

/* For all ranks together. */
void ranks_leave(struct ranks *ranks);

/* Ends every rank's process, with that exit status. */
void ranks_abort(const struct ranks *ranks, int status);

/* The calls below are for all ranks. They are false, and wait for none, once the run has failed. */

/* Replaces each rank's value with what `merge` makes of them all, in any order and grouping. */
typedef void merge_fn(void *into, const void *other, void *data);
bool ranks_combine(struct ranks *ranks, void *value, size_t size, merge_fn *merge, void *data);

/* Gives every rank the bytes of rank 0. */
bool ranks_broadcast(struct ranks *ranks, byte_list *bytes);

struct message {
    uint32_t rank; /* to which it goes, or from which it has come */
    byte_list bytes;
};

/* In order of rank, with at most one message for each. */
typedef LIST(struct message) message_list;

/* The bytes for a rank, which start empty. Null without memory. */
byte_list *messages_for(struct run *run, message_list *messages, uint32_t rank);
void messages_free(message_list *messages);

/* Sends the messages, and puts those that were sent to this rank in their place. Its cost follows
 * the messages, and the logarithm of the number of ranks. */
bool ranks_exchange(struct ranks *ranks, message_list *messages);
