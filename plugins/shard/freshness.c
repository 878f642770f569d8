#include "freshness.h"

enum read_kind { BY_HANDLE, BY_LISTING, BY_LOOKUP };

/* Followed by the names of the component and of the reader, each with its zero byte. */
struct read {
    uint64_t turn;
    uint64_t kind;
};

static void add_read(struct shard *shard, struct read read, tw_id id, const char *reader)
{
    const tw_type *type = reader ? tw_type_by_id(shard->run.tw, id) : NULL;

    if (!type)
        return;
    list_append(&shard->run, &shard->reads, &read, sizeof read);
    list_append(&shard->run, &shard->reads, type->name, strlen(type->name) + 1);
    list_append(&shard->run, &shard->reads, reader, strlen(reader) + 1);
}

/* Adds what the host has noted to the reads, and to the writes that the ghosts have yet to show.
 * What a hand-over has set off counts as later than all else. */
static void take_usage(struct shard *shard, tw_id id, bool is_latest)
{
    tw_usage usage = tw_take_usage(shard->run.tw, id);
    struct lag *lag = &shard->lags.items[id];

    if (is_latest)
        usage.first_write = usage.last_read = usage.last_lookup = UINT64_MAX;
    if (!lag->values.writer)
        lag->values = (struct write){usage.first_write, usage.writer};
    lag->owns_data = usage.owns_data;

    /* The other ranks' look-ups change alike, unless their ghosts lack what has changed these. */
    const char *cause =
        lag->values.writer ? lag->values.writer : shard->lags.items[shard->ghost_tag].values.writer;
    if (usage.first_reindex && !lag->lookups.writer)
        lag->lookups = (struct write){is_latest ? UINT64_MAX : usage.first_reindex, cause};
    add_read(shard, (struct read){usage.last_read, usage.was_listed ? BY_LISTING : BY_HANDLE}, id,
             usage.reader);
    add_read(shard, (struct read){usage.last_lookup, BY_LOOKUP}, id, usage.looker);
}

static void take_all_usage(struct shard *shard, bool is_latest)
{
    const tw_id limit = tw_id_limit(shard->run.tw);

    while (shard->lags.count < limit && !shard->run.failed)
        (void)list_push(&shard->run, &shard->lags, (struct lag){0});
    if (!shard->run.failed)
        take_usage(shard, shard->ghost_tag, is_latest); /* which the others depend on */
    for (tw_id id = 0; id < limit && !shard->run.failed; id++)
        take_usage(shard, id, is_latest);
}

void freshness_before_hand_over(struct shard *shard)
{
    if (shard->ranks.count > 1)
        take_all_usage(shard, false);
}

void freshness_accept_reads(struct shard *shard)
{
    freshness_before_hand_over(shard);
    list_free(&shard->reads);
}

const char *freshness_writer(struct shard *shard)
{
    const char *writer = NULL;

    take_all_usage(shard, false);
    for (tw_id id = 0; !writer && id < shard->lags.count; id++)
        writer = shard->lags.items[id].values.writer;
    return writer;
}

static const char advice[] =
    "so the result would depend on the number of ranks; read in an earlier system, read in the "
    "handler of a message or send the value in one, or call the `exchange` of shard from a system "
    "in between";

static void refuse(struct shard *shard, const char *component, const char *reader,
                   const char *writer)
{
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

static bool has_query(tw_context *tw, const char *name)
{
    const tw_system_info *system = NULL;

    for (size_t i = 0; (system = tw_system_at(tw, i)); i++) {
        if (!strcmp(system->name, name))
            return system->query != NULL;
    }
    return false;
}

/* On one rank too, it sees the new values of some entities and the old values of others. So either
 * it reads no field that it writes, or its result depends on the order of rows. */
static void warn_of_row_order(struct shard *shard, const char *component, const char *system)
{
    if (!shard->has_warned_of_order)
        tw_log(shard->run.tw, TW_WARNING,
               "\"%s\" writes \"%s\" and also reads it of other entities; if it reads a field that "
               "it writes, its result depends on the order of rows and on the number of ranks",
               system, component);
    shard->has_warned_of_order = true;
}

/* Which of the start hooks came first is not known. */
static void warn_of_start(struct shard *shard, const char *component, const char *reader,
                          const char *writer)
{
    tw_log(shard->run.tw, TW_WARNING,
           "\"%s\" read \"%s\" of a ghost, and \"%s\" wrote that component as the world started; a "
           "ghost shows such a write only from the first step on",
           reader, component, writer);
}

static bool precedes(struct write write, struct read read)
{
    return write.writer && write.turn <= read.turn;
}

/* In a world without places, every rank has it all. */
static void judge_lookup(struct shard *shard, struct read read, struct write own,
                         const char *component, const char *reader)
{
    if (shard->has_stepped && precedes(own, read) && tw_count(shard->run.tw, shard->placed))
        run_fail(
            &shard->run,
            "\"%s\" looked up \"%s\" after changes by \"%s\" that the ghosts did not show yet, %s",
            reader, component, own.writer, advice);
}

static void judge_read(struct shard *shard, struct read read, const char *component,
                       const char *reader)
{
    tw_context *tw = shard->run.tw;
    const tw_id id = tw_find_id(tw, component);
    const struct lag lag = id < shard->lags.count ? shard->lags.items[id] : (struct lag){0};
    struct write own = lag.values;

    if (read.kind == BY_LOOKUP) {
        judge_lookup(shard, read, lag.lookups, component, reader);
        return;
    }
    /* New positions do not make ghosts of those that have only now come near. */
    if (read.kind == BY_LISTING && shard->first_move.writer && !strcmp(component, "Position"))
        own = shard->first_move;
    if (!precedes(own, read))
        return;

    const bool is_of_value = stands_for_values(shard, id);
    if (is_of_value && !shard->has_stepped)
        warn_of_start(shard, component, reader, own.writer);
    else if (is_of_value && own.turn == read.turn && has_query(tw, reader))
        warn_of_row_order(shard, component, reader);
    else if (shard->has_stepped)
        refuse(shard, component, reader, own.writer);
}

static void judge(struct shard *shard, const byte_list *reads)
{
    for (size_t at = 0; at < reads->count && !shard->run.failed;) {
        const char *component = reads->items + at + sizeof(struct read);
        const char *reader = component + strlen(component) + 1;
        struct read read;

        memcpy(&read, reads->items + at, sizeof read);
        judge_read(shard, read, component, reader);
        at = (size_t)(reader - reads->items) + strlen(reader) + 1;
    }
}

static void tell_reads(struct shard *shard, message_list *messages, uint32_t owner)
{
    byte_list *bytes = owner < shard->ranks.count && owner != shard->ranks.own
                           ? messages_for(&shard->run, messages, owner)
                           : NULL;

    if (bytes && !bytes->count)
        list_append(&shard->run, bytes, shard->reads.items, shard->reads.count);
}

/* A neighbour may have an entity that a query or a look-up would have shown, if it had a ghost. */
static void tell_owners(struct shard *shard, message_list *messages)
{
    rank_list neighbours = {0};

    regions_around(&shard->regions, shard->ranks.own, &shard->run, &neighbours);
    for (size_t i = 0; i < neighbours.count; i++)
        tell_reads(shard, messages, neighbours.items[i]);
    list_free(&neighbours);
    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->is_ghost)
            tell_reads(shard, messages, contact->rank);
    }
    for (size_t i = 0; i < shard->owners_of_dead.count; i++)
        tell_reads(shard, messages, shard->owners_of_dead.items[i]);
}

/* Each rank tells the owners of its ghosts what it has read, and they know what they have written.
 */
static void compare(struct shard *shard)
{
    message_list messages = {0};

    if (shard->reads.count)
        tell_owners(shard, &messages);
    ranks_exchange(&shard->ranks, &messages);
    for (size_t i = 0; i < messages.count; i++)
        judge(shard, &messages.items[i].bytes);
    messages_free(&messages);
}

struct minutes freshness_check(struct shard *shard, enum occasion occasion, uint64_t concerns)
{
    concerns |=
        (shard->first_move.writer ? HAS_WRITTEN : 0) | (shard->has_submitted ? HAS_SUBMITTED : 0);
    /* Writes between steps lead to a hand-over, on one rank as on many. */
    if (shard->ranks.count > 1 || occasion == AT_STEP)
        take_all_usage(shard, occasion == AT_HAND_OVER);
    for (tw_id id = 0; id < shard->lags.count; id++) {
        if (shard->lags.items[id].values.writer || shard->lags.items[id].lookups.writer)
            concerns |= HAS_WRITTEN | (freshness_wants_values(shard, id) ? HAS_NEW_VALUES : 0);
    }

    const struct minutes minutes =
        meet(shard, occasion, concerns | (shard->reads.count ? HAS_READ_GHOSTS : 0));
    if ((minutes.concerns & HAS_READ_GHOSTS) && (minutes.concerns & HAS_WRITTEN))
        compare(shard);
    list_free(&shard->reads);
    return minutes;
}

bool freshness_wants_values(const struct shard *shard, tw_id component)
{
    const struct lag *lag = &shard->lags.items[component];

    return lag->values.writer && !lag->owns_data && component != shard->ghost_tag;
}

void freshness_note_values(struct shard *shard, tw_id component)
{
    if (!shard->first_move.writer && component == tw_find_id(shard->run.tw, "Position"))
        shard->first_move = shard->lags.items[component].values;
    shard->lags.items[component].values = (struct write){0};
}

void freshness_reset(struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    shard->lags.count = shard->owners_of_dead.count = 0;
    shard->first_move = (struct write){0};
    shard->has_submitted = false;
    for (tw_id id = 0; id < tw_id_limit(tw); id++)
        tw_take_usage(tw, id);
}
