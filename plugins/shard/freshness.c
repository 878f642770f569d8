#include "freshness.h"

/* Followed by the names of the component and of the reader, each with its zero byte. */
struct read {
    uint64_t turn;
};

typedef LIST(tw_usage) usage_list; /* by id */

static void write_reads(struct shard *shard, const usage_list *usages, byte_list *reads)
{
    for (tw_id id = 0; id < usages->count; id++) {
        const tw_usage *usage = &usages->items[id];
        const tw_type *type = usage->reader ? tw_type_by_id(shard->run.tw, id) : NULL;

        if (!type)
            continue;
        list_append(&shard->run, reads, &(struct read){usage->last_read}, sizeof(struct read));
        list_append(&shard->run, reads, type->name, strlen(type->name) + 1);
        list_append(&shard->run, reads, usage->reader, strlen(usage->reader) + 1);
    }
}

static void refuse(struct shard *shard, const char *component, const char *reader,
                   const char *writer)
{
    static const char advice[] =
        "so the result would depend on the number of ranks; read first, or call the `exchange` of "
        "shard from a system in between";

    if (!strcmp(component, "tw_ghost"))
        run_fail(&shard->run,
                 "\"%s\" read a ghost after changes that \"%s\" queued were submitted in the same "
                 "step, %s",
                 reader, writer, advice);
    else if (!strcmp(component, "tw_stable_id"))
        run_fail(&shard->run,
                 "\"%s\" read the name of a ghost after \"%s\" had set a name in the same step, %s",
                 reader, writer, advice);
    else
        run_fail(&shard->run,
                 "\"%s\" read \"%s\" of a ghost after \"%s\" had begun to write that component in "
                 "the same step, %s",
                 reader, component, writer, advice);
}

static void judge(struct shard *shard, const usage_list *usages, const byte_list *reads)
{
    for (size_t at = 0; at < reads->count && !shard->run.failed;) {
        const char *component = reads->items + at + sizeof(struct read);
        const char *reader = component + strlen(component) + 1;
        const tw_id id = tw_find_id(shard->run.tw, component);
        const tw_usage own = id < usages->count ? usages->items[id] : (tw_usage){0};
        struct read read;

        memcpy(&read, reads->items + at, sizeof read);
        if (own.writer && own.first_write <= read.turn)
            refuse(shard, component, reader, own.writer);
        at = (size_t)(reader - reads->items) + strlen(reader) + 1;
    }
}

/* Each rank tells the owners of its ghosts what it has read, and they know what they have written.
 */
static void compare(struct shard *shard, const usage_list *usages, const byte_list *reads)
{
    message_list messages = {0};

    for (struct contact *contact = NULL;
         reads->count && (contact = roster_next(&shard->roster, contact));) {
        byte_list *bytes = contact->is_ghost && contact->rank < shard->ranks.count
                               ? messages_for(&shard->run, &messages, contact->rank)
                               : NULL;

        if (bytes && !bytes->count)
            list_append(&shard->run, bytes, reads->items, reads->count);
    }
    ranks_exchange(&shard->ranks, &messages);
    for (size_t i = 0; i < messages.count; i++)
        judge(shard, usages, &messages.items[i].bytes);
    messages_free(&messages);
}

struct minutes freshness_check(struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    usage_list usages = {0};
    byte_list reads = {0};

    for (tw_id id = 0; shard->ranks.count > 1 && id < tw_id_limit(tw) && !shard->run.failed; id++)
        (void)list_push(&shard->run, &usages, tw_take_usage(tw, id));
    write_reads(shard, &usages, &reads);

    const struct minutes minutes = meet(shard, AT_HAND_OVER, reads.count ? HAS_READ_GHOSTS : 0);
    if (minutes.concerns & HAS_READ_GHOSTS)
        compare(shard, &usages, &reads);
    list_free(&usages);
    list_free(&reads);
    return minutes;
}

bool freshness_reset(struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    bool was_written = false;

    for (tw_id id = 0; shard->ranks.count > 1 && id < tw_id_limit(tw); id++)
        was_written |= tw_take_usage(tw, id).writer != NULL;
    return was_written;
}
