#include "ghosts.h"

#include "bundle.h"
#include "references.h"

/* About the entity with an id. */
struct news {
    uint64_t id;
    uint32_t rank;
    uint32_t is_dead;
};

static void send_to(struct shard *shard, message_list *messages, uint32_t rank, const void *item,
                    size_t size)
{
    byte_list *bytes = messages_for(&shard->run, messages, rank);

    if (bytes)
        list_append(&shard->run, bytes, item, size);
}

/* Says nothing of those that stay where they are. */
static void answer(struct shard *shard, const struct message *question, message_list *answers)
{
    const uint64_t *ids = (const void *)question->bytes.items;

    for (size_t i = 0; i < question->bytes.count / sizeof *ids; i++) {
        struct contact *contact = roster_find(&shard->roster, ids[i]);
        struct news news = {ids[i], shard->ranks.own, true};

        if (contact && !contact->is_ghost && !contact->is_doomed &&
            tw_alive(shard->run.tw, contact->entity)) {
            contact->is_known = true;
            news = (struct news){ids[i], contact->rank, false};
        }
        if (news.is_dead || news.rank != shard->ranks.own)
            send_to(shard, answers, question->rank, &news, sizeof news);
    }
}

static bool spread_news(struct shard *shard, message_list *answers)
{
    const bool has_come = ranks_exchange(&shard->ranks, answers);

    for (size_t m = 0; has_come && m < answers->count; m++) {
        const byte_list *bytes = &answers->items[m].bytes;
        const struct news *news = (const void *)bytes->items;

        for (size_t i = 0; i < bytes->count / sizeof *news; i++) {
            struct contact *contact = roster_find(&shard->roster, news[i].id);

            contact->rank = news[i].rank;
            contact->is_dead = news[i].is_dead;
        }
    }
    messages_free(answers);
    return has_come;
}

/* Sends each owner the ids of its ghosts here, and returns the ids that the others have sent. */
static message_list exchange_ids(struct shard *shard, bool only_with_values)
{
    message_list messages = {0};

    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->is_ghost && contact->rank != EVERYWHERE &&
            (contact->has_values || !only_with_values))
            send_to(shard, &messages, contact->rank, &contact->id, sizeof contact->id);
    }
    ranks_exchange(&shard->ranks, &messages);
    return messages;
}

route_list ghosts_ask_to_keep(struct shard *shard)
{
    message_list wishes = exchange_ids(shard, true);
    route_list routes = {0};

    for (size_t m = 0; m < wishes.count && !shard->run.failed; m++) {
        const struct message *wish = &wishes.items[m];
        const uint64_t *ids = (const void *)wish->bytes.items;

        for (size_t i = 0; i < wish->bytes.count / sizeof *ids; i++) {
            const struct contact *contact = roster_find(&shard->roster, ids[i]);

            if (contact && !contact->is_ghost)
                (void)list_push(&shard->run, &routes, (struct route){wish->rank, contact->entity});
        }
    }
    messages_free(&wishes);
    return routes;
}

static bool ask_owners(struct shard *shard)
{
    message_list questions = exchange_ids(shard, false), answers = {0};

    for (size_t i = 0; i < questions.count && !shard->run.failed; i++)
        answer(shard, &questions.items[i], &answers);
    messages_free(&questions);
    return spread_news(shard, &answers);
}

/* Notes who owns each id or, with `answers`, tells those who have asked. */
static void match(struct shard *shard, const message_list *notices, struct roster *owners,
                  message_list *answers)
{
    for (size_t m = 0; m < notices->count && !shard->run.failed; m++) {
        const struct message *message = &notices->items[m];
        const struct news *notice = (const void *)message->bytes.items;

        for (size_t i = 0; i < message->bytes.count / sizeof *notice; i++) {
            const bool asks = notice[i].rank == UNKNOWN_RANK;
            struct contact *owner = !answers && !asks
                                        ? roster_add(owners, &shard->run, notice[i].id)
                                        : roster_find(owners, notice[i].id);

            if (!answers && !asks && owner)
                *owner = (struct contact){notice[i].id, tw_global(shard->run.tw),
                                          .rank = notice[i].rank};
            if (answers && asks)
                send_to(shard, answers, message->rank,
                        &(struct news){notice[i].id, owner ? owner->rank : message->rank, !owner},
                        sizeof *notice);
        }
    }
}

/* Those who have an entity and those who look for it meet at a rank that its id chooses. */
bool ghosts_find_owners(struct shard *shard)
{
    message_list notices = {0}, answers = {0};
    struct roster owners = {0};

    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->rank != EVERYWHERE)
            send_to(shard, &notices, (uint32_t)(contact->id % shard->ranks.count),
                    &(struct news){contact->id, contact->rank, false}, sizeof(struct news));
    }
    ranks_exchange(&shard->ranks, &notices);
    match(shard, &notices, &owners, NULL);
    match(shard, &notices, &owners, &answers);
    messages_free(&notices);
    roster_free(&owners);
    return spread_news(shard, &answers);
}

static void doom(struct shard *shard, struct contact *contact)
{
    tw_destroy(shard->run.tw, contact->entity);
    /* A newborn's stays, for its messages that are still posts. */
    *contact = (struct contact){contact->id, contact->is_young ? contact->entity : tw_null(),
                                .rank = shard->ranks.own, .is_young = contact->is_young};
}

bool ghosts_doom_dead(struct shard *shard)
{
    if (!ask_owners(shard))
        return false;
    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->is_dead) {
            (void)list_push(&shard->run, &shard->owners_of_dead, contact->rank);
            release_children(shard->run.tw, contact->entity);
            doom(shard, contact);
        }
    }
    roster_prune(&shard->roster, &shard->run);
    return !shard->run.failed;
}

bool ghosts_bury_dead(struct shard *shard)
{
    return ghosts_doom_dead(shard) && run_submit(&shard->run);
}

bool ghosts_bury_strays(struct shard *shard)
{
    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->is_ghost && contact->rank == EVERYWHERE)
            doom(shard, contact);
    }
    return run_submit(&shard->run);
}

static void strip(tw_context *tw, tw_entity ghost)
{
    const tw_id mark = tw_find_id(tw, "tw_ghost"), id = tw_find_id(tw, "tw_stable_id");

    for (tw_id each = 1; each < tw_id_limit(tw); each++) {
        const tw_type *type = tw_type_by_id(tw, each);

        if (type && each != mark && each != id && tw_has_type(tw, ghost, type))
            tw_remove_type(tw, ghost, type, TW_HERE);
    }
    tw_set_name(tw, ghost, NULL);
}

static void sweep_ghost(tw_context *tw, struct contact *contact, bool is_needed)
{
    if (!tw_is_null(tw_parent(tw, contact->entity)))
        tw_set_parent(tw, contact->entity, tw_null());
    if (!is_needed) {
        tw_destroy(tw, contact->entity);
        contact->entity = tw_null();
    } else if (contact->has_values) {
        strip(tw, contact->entity);
    }
    contact->has_values = false;
}

bool ghosts_sweep(struct shard *shard, bool last)
{
    struct references references = {0};

    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));) {
        if (contact->is_ghost && !contact->is_mirrored && contact->entity.index >= references.limit)
            references.limit = contact->entity.index + 1;
    }
    if (references.limit && !shard->is_amid_step)
        references_find(shard, &references);
    for (struct contact *contact = NULL;
         !shard->run.failed && (contact = roster_next(&shard->roster, contact));) {
        contact->is_new &= !last;
        contact->is_young &= !last || shard->is_stepping;
        if (contact->is_ghost && !contact->is_mirrored)
            sweep_ghost(shard->run.tw, contact,
                        shard->is_amid_step || references_lead_to(&references, contact->entity));
        else if (!contact->is_ghost && !contact->is_known && !contact->is_new && !contact->is_young)
            contact->entity = tw_null();
        contact->is_mirrored = false;
    }
    free(references.bits);
    roster_prune(&shard->roster, &shard->run);
    return run_submit(&shard->run);
}
