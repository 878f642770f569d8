#include "ranks.h"

#include <limits.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <time.h>

enum { YIELDS_BEFORE_SLEEP = 200, SLEEP_NANOSECONDS = 20000, TAGS = 1024 };

struct channel {
    MPI_Comm comm;
    MPI_Op merge;
    int tag; /* differs from one exchange to the next, which a quick rank may already have begun */
    bool owns_mpi;
    bool shares_cores; /* this machine has more ranks than processors for them */
};

/* An MPI operation has no argument for its caller's data. */
static _Thread_local struct merging {
    merge_fn *merge;
    void *data;
    size_t size;
} merging;

/* NOLINTNEXTLINE(readability-non-const-parameter): MPI sets the types */
static void merge_values(void *others, void *values, int *count, MPI_Datatype *type TW_UNUSED)
{
    for (size_t i = 0; i < (size_t)*count; i++)
        merging.merge((char *)values + i * merging.size, (const char *)others + i * merging.size,
                      merging.data);
}

bool ranks_were_launched(void)
{
    static const char *const signs[] = {
        "OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",   "PMI_FD", "PMI_PORT",
        "MPIRUN_RANK",          "ALPS_APP_PE", "PALS_RANKID"};
    int is_initialised = 0;

    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++) {
        if (getenv(signs[i]))
            return true;
    }
    MPI_Initialized(&is_initialised);
    return is_initialised;
}

static bool are_cores_shared(MPI_Comm comm)
{
    cpu_set_t own, all;
    MPI_Comm machine;
    int ranks = 0;

    if (sched_getaffinity(0, sizeof own, &own))
        CPU_ZERO(&own);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &ranks);
    MPI_Allreduce(&own, &all, sizeof own, MPI_BYTE, MPI_BOR, machine);
    MPI_Comm_free(&machine);
    return ranks > CPU_COUNT(&all);
}

void ranks_join(struct ranks *ranks, bool with_mpi)
{
    int is_initialised = 0, is_finalised = 0, level = 0, own = 0, count = 0;

    ranks->count = 1;
    if (!with_mpi)
        return;
    MPI_Initialized(&is_initialised);
    MPI_Finalized(&is_finalised);
    if (is_finalised) {
        run_fail(ranks->run, "MPI has ended in this process, and cannot start again");
        return;
    }

    struct channel *channel = calloc(1, sizeof *channel);
    if (!channel) {
        run_no_memory(ranks->run);
        return;
    }
    channel->owns_mpi = !is_initialised;
    if (channel->owns_mpi)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_dup(MPI_COMM_WORLD, &channel->comm);
    MPI_Comm_set_errhandler(channel->comm, MPI_ERRORS_ARE_FATAL);
    MPI_Op_create(merge_values, true, &channel->merge);
    MPI_Comm_rank(channel->comm, &own);
    MPI_Comm_size(channel->comm, &count);
    channel->shares_cores = are_cores_shared(channel->comm);
    ranks->channel = channel;
    ranks->own = (uint32_t)own;
    ranks->count = (uint32_t)count;
    if (count == 1)
        ranks_leave(ranks);
}

void ranks_leave(struct ranks *ranks)
{
    struct channel *channel = ranks->channel;

    if (!channel)
        return;
    MPI_Op_free(&channel->merge);
    MPI_Comm_free(&channel->comm);
    if (channel->owns_mpi)
        MPI_Finalize();
    free(channel);
    ranks->channel = NULL;
}

void ranks_abort(const struct ranks *ranks, int status)
{
    /* A launcher may drop the output that it has not yet read when the job is aborted. */
    const struct timespec moment = {0, 100000000};

    fflush(NULL);
    nanosleep(&moment, NULL);
    MPI_Abort(ranks->channel->comm, status);
}

/* MPI's own waits spin, which starves ranks that share a core. But a core that has gone to sleep is
 * slow to wake, above all in a virtual machine, so a rank that has its own stays awake. */
static void idle(const struct channel *channel, uint32_t *turns)
{
    if (!channel->shares_cores || (*turns)++ < YIELDS_BEFORE_SLEEP)
        sched_yield();
    else
        nanosleep(&(struct timespec){0, SLEEP_NANOSECONDS}, NULL);
}

static bool is_done(MPI_Request *request)
{
    int done = 0;

    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void await(const struct channel *channel, MPI_Request *request)
{
    for (uint32_t turns = 0; !is_done(request);)
        idle(channel, &turns);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not know that MPI_Test ends a request
 */

static bool fits_a_message(const struct ranks *ranks, size_t size)
{
    return size <= INT_MAX || run_fail(ranks->run,
                                       "a message of %zu bytes is too large for MPI; "
                                       "use more ranks, or a smaller halo",
                                       size);
}

bool ranks_combine(struct ranks *ranks, void *value, size_t size, merge_fn *merge, void *data)
{
    MPI_Datatype type;
    MPI_Request request;

    if (ranks->run->failed || !ranks->channel || !fits_a_message(ranks, size))
        return !ranks->run->failed;
    merging = (struct merging){merge, data, size};
    MPI_Type_contiguous((int)size, MPI_BYTE, &type);
    MPI_Type_commit(&type);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how MPI defines MPI_IN_PLACE */
    MPI_Iallreduce(MPI_IN_PLACE, value, 1, type, ranks->channel->merge, ranks->channel->comm,
                   &request);
    await(ranks->channel, &request);
    MPI_Type_free(&type);
    return true;
}

static void broadcast(const struct ranks *ranks, void *bytes, size_t size)
{
    MPI_Request request;

    MPI_Ibcast(bytes, (int)size, MPI_BYTE, 0, ranks->channel->comm, &request);
    await(ranks->channel, &request);
}

bool ranks_broadcast(struct ranks *ranks, byte_list *bytes)
{
    uint64_t size = bytes->count;

    if (ranks->run->failed || !ranks->channel || !fits_a_message(ranks, size))
        return !ranks->run->failed;
    broadcast(ranks, &size, sizeof size);
    bytes->count = 0;
    if (!list_reserve(ranks->run, bytes, size))
        return false;
    bytes->count = size;
    broadcast(ranks, bytes->items, size);
    return true;
}

byte_list *messages_for(struct run *run, message_list *messages, uint32_t rank)
{
    size_t low = 0;

    for (size_t high = messages->count; low < high;) {
        const size_t middle = (low + high) / 2;

        if (messages->items[middle].rank < rank)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < messages->count && messages->items[low].rank == rank)
        return &messages->items[low].bytes;
    if (!list_reserve(run, messages, 1))
        return NULL;
    memmove(&messages->items[low + 1], &messages->items[low],
            (messages->count++ - low) * sizeof *messages->items);
    messages->items[low] = (struct message){.rank = rank};
    return &messages->items[low].bytes;
}

void messages_free(message_list *messages)
{
    for (size_t i = 0; i < messages->count; i++)
        list_free(&messages->items[i].bytes);
    list_free(messages);
}

/* Returns whether one had come. */
static bool receive_one(const struct ranks *ranks, message_list *received)
{
    const struct channel *channel = ranks->channel;
    MPI_Status status;
    MPI_Request request;
    int has_come = 0, size = 0;

    MPI_Iprobe(MPI_ANY_SOURCE, channel->tag, channel->comm, &has_come, &status);
    if (!has_come)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &size);

    byte_list *bytes = messages_for(ranks->run, received, (uint32_t)status.MPI_SOURCE);
    if (!bytes || !list_reserve(ranks->run, bytes, (size_t)size)) {
        ranks_abort(ranks, EXIT_FAILURE); /* what is being sent cannot be taken back */
        return false;
    }
    bytes->count = (size_t)size;
    MPI_Irecv(bytes->items, size, MPI_BYTE, status.MPI_SOURCE, channel->tag, channel->comm,
              &request);
    await(ranks->channel, &request);
    return true;
}

/* A synchronous send ends once it has been received. So when every rank has seen its own end, which
 * a barrier tells, no message is left, and no rank had to learn who would write to it. */
static void receive_all(const struct ranks *ranks, MPI_Request *sends, size_t count,
                        message_list *received)
{
    MPI_Request barrier;
    uint32_t turns = 0;

    for (size_t sent = 0; sent < count;) {
        if (is_done(&sends[sent]))
            sent++;
        else if (!receive_one(ranks, received))
            idle(ranks->channel, &turns);
    }
    MPI_Ibarrier(ranks->channel->comm, &barrier);
    while (!is_done(&barrier)) {
        if (!receive_one(ranks, received))
            idle(ranks->channel, &turns);
    }
}

bool ranks_exchange(struct ranks *ranks, message_list *messages)
{
    struct channel *channel = ranks->channel;
    message_list received = {0};

    for (size_t i = 0; i < messages->count; i++)
        fits_a_message(ranks, messages->items[i].bytes.count);
    if (ranks->run->failed || !channel)
        return !ranks->run->failed;

    MPI_Request *sends = calloc(messages->count + 1, sizeof(MPI_Request));
    if (!sends)
        return run_no_memory(ranks->run);
    channel->tag = (channel->tag + 1) % TAGS;
    for (size_t i = 0; i < messages->count; i++) {
        const struct message *message = &messages->items[i];

        MPI_Issend(message->bytes.items, (int)message->bytes.count, MPI_BYTE, (int)message->rank,
                   channel->tag, channel->comm, &sends[i]);
        ranks->traffic.bytes += message->bytes.count;
        ranks->traffic.messages++;
    }
    receive_all(ranks, sends, messages->count, &received);
    free((void *)sends);
    messages_free(messages);
    *messages = received;
    return true;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */
