/* A hand-over takes one round, or more if very many entities move or if observers answer it with
 * changes. The ghosts are mirrored once no rank has anything left to tell. */
#include "settle.h"

#include "borders.h"
#include "bundle.h"
#include "freshness.h"
#include "ghosts.h"
#include "identity.h"
#include "policies.h"

/* A round's memory follows the first; the second ends observers that keep each other going. */
enum { MOST_TREES_IN_A_ROUND = 1 << 15, MOST_ROUNDS = 100000 };

uint64_t settle_concerns(const struct shard *shard)
{
    tw_context *tw = shard->run.tw;
    size_t count = 0;
    const tw_letter *letters = tw_buffer(tw, tw_global(tw), tw_letter, &count);
    bool is_unsettled = shard->is_unsettled || tw_count(tw, shard->unidentified);

    for (size_t i = 0; i < count; i++)
        is_unsettled |= !(letters[i].flags & IS_ROUTED);
    return (is_unsettled ? IS_UNSETTLED : 0) | (count ? HAS_MAIL : 0) |
           (tw_running(tw) ? 0 : IS_QUITTING);
}

static void write_trees(struct shard *shard, const route_list *routes, message_list *messages)
{
    entity_list members = {0};

    for (size_t at = 0; at < routes->count;) {
        const uint32_t rank = routes->items[at].rank;

        at = list_trees(&shard->run, routes, at, &members);
        bundle_write(shard,
                     &(struct cargo){.entities = members.items, .entity_count = members.count},
                     messages_for(&shard->run, messages, rank));
    }
    list_free(&members);
}

static void write_to_all(struct shard *shard, const struct cargo *cargo, message_list *messages)
{
    byte_list bundle = {0};

    if ((!cargo->entity_count && !cargo->letter_count) || shard->ranks.count == 1)
        return;
    bundle_write(shard, cargo, &bundle);
    for (uint32_t rank = 0; rank < shard->ranks.count; rank++) {
        byte_list *bytes =
            rank == shard->ranks.own ? NULL : messages_for(&shard->run, messages, rank);

        if (bytes)
            list_append(&shard->run, bytes, bundle.items, bundle.count);
    }
    list_free(&bundle);
}

/* The rank of a message's target, EVERYWHERE, or UNKNOWN_RANK if it is dead. Of a ghost, only the
 * contact knows that it has just lost its place. */
static uint32_t home_of_target(const struct shard *shard, const tw_letter *letter)
{
    tw_context *tw = shard->run.tw;
    const struct contact *target = roster_find(&shard->roster, id_of(tw, letter->target));

    if (!tw_alive(tw, letter->target))
        return UNKNOWN_RANK;
    if (is_everywhere(tw, letter->target))
        return EVERYWHERE;
    return target ? target->rank : shard->ranks.own;
}

/* If the target of a message that all ranks have has got a place, each sends it a copy. */
static uint32_t routed_flags(const struct shard *shard, const tw_letter *letter, uint32_t home)
{
    const struct contact *sender = roster_find(&shard->roster, letter->sender);

    if ((letter->flags & IS_ON_ALL) && home != EVERYWHERE)
        return IS_ROUTED | MAY_BE_COPY | shard->ranks.own << ORIGIN_SHIFT;
    return letter->flags | IS_ROUTED | (home == EVERYWHERE ? IS_ON_ALL : 0) |
           (sender && sender->is_young ? MAY_BE_COPY : 0);
}

static void write_mail(struct shard *shard, message_list *messages)
{
    letter_list letters = mail_take(shard);
    message_list bags = {0};

    for (size_t at = 0; at < letters.count; at += letter_length(&letters.items[at])) {
        tw_letter *letter = &letters.items[at];
        const uint32_t home = home_of_target(shard, letter);
        const uint32_t rank =
            home == EVERYWHERE && (letter->flags & IS_ON_ALL) ? shard->ranks.own : home;
        const size_t length = letter_length(letter);
        byte_list *bag = rank == shard->ranks.own || rank == UNKNOWN_RANK
                             ? NULL
                             : messages_for(&shard->run, &bags, rank);
        const uint32_t flags = routed_flags(shard, letter, home);

        for (size_t i = 0; i < length; i++)
            letter[i].flags = flags;
        if (rank == shard->ranks.own || rank == EVERYWHERE)
            mail_put(shard, letter, length);
        if (bag)
            list_append(&shard->run, bag, letter, length * sizeof *letter);
    }
    for (size_t i = 0; i < bags.count; i++) {
        const struct message *bag = &bags.items[i];
        const struct cargo cargo = {.letters = (const void *)bag->bytes.items,
                                    .letter_count = bag->bytes.count / sizeof(tw_letter)};

        if (bag->rank == EVERYWHERE)
            write_to_all(shard, &cargo, messages);
        else
            bundle_write(shard, &cargo, messages_for(&shard->run, messages, bag->rank));
    }
    messages_free(&bags);
    list_free(&letters);
}

/* Notes where the members of the trees will be, for those who ask, and lists them. */
static entity_list announce(struct shard *shard, const route_list *routes)
{
    entity_list members = {0};

    for (size_t i = 0, done = 0; i < routes->count; i++) {
        append_tree(&shard->run, &members, routes->items[i].root);
        for (; done < members.count; done++) {
            struct contact *contact = identity_contact(shard, members.items[done]);

            if (contact)
                contact->rank = routes->items[i].rank;
        }
    }
    return members;
}

/* A handle stays with its entity, which is a ghost from now on. */
static void see_off(struct shard *shard, const entity_list *leavers)
{
    for (size_t i = 0; i < leavers->count; i++) {
        struct contact *contact = identity_contact(shard, leavers->items[i]);

        if (contact)
            contact->is_ghost = contact->has_values = true;
    }
    if (leavers->count)
        tw_add_many(shard->run.tw, leavers->items, leavers->count, tw_ghost, NULL);
    run_submit(&shard->run);
}

static bool receive(struct shard *shard, message_list *messages, enum arrival arrival)
{
    ranks_exchange(&shard->ranks, messages);
    for (size_t i = 0; i < messages->count && !shard->run.failed; i++)
        bundle_read(shard, &messages->items[i].bytes, arrival, 0);
    messages_free(messages);
    return !shard->run.failed;
}

/* Returns IS_CROWDED if more trees may be waiting to leave. */
static uint64_t run_round(struct shard *shard, const entity_list *for_all)
{
    message_list messages = {0};
    route_list routes =
        shard->ranks.count > 1 ? borders_crossed(shard, MOST_TREES_IN_A_ROUND) : (route_list){0};
    const bool is_crowded = routes.count == MOST_TREES_IN_A_ROUND;

    roster_fetch(&shard->roster, &shard->run);

    entity_list leavers = announce(shard, &routes);
    shard->is_unsettled = false;
    shard->epoch++;
    ghosts_bury_dead(shard);
    write_to_all(shard, &(struct cargo){.entities = for_all->items, .entity_count = for_all->count},
                 &messages);
    write_trees(shard, &routes, &messages);
    write_mail(shard, &messages);
    see_off(shard, &leavers);
    if (receive(shard, &messages, AS_OWN))
        ghosts_bury_strays(shard);
    list_free(&routes);
    list_free(&leavers);
    return is_crowded ? IS_CROWDED : 0;
}

static bool update_identities(struct shard *shard, entity_list *for_all)
{
    for (struct contact *contact = NULL; (contact = roster_next(&shard->roster, contact));)
        contact->is_known = false;
    for_all->count = 0;
    return identity_update(shard, for_all);
}

/* While entities keep their owners, they may read what was a ghost as the step began. */
static bool mirror(struct shard *shard)
{
    message_list messages = {0};
    route_list wanted = shard->keeps_owners ? ghosts_ask_to_keep(shard) : (route_list){0};

    list_free(&shard->mirrored);
    if (shard->ranks.count > 1)
        shard->mirrored = borders_approached(shard, &wanted);
    list_free(&wanted);
    list_free(&shard->outskirts);
    write_trees(shard, &shard->mirrored, &messages);
    return receive(shard, &messages, AS_GHOSTS);
}

/* The policies act while all is still where the step has had it, as a grid of `spatial` shows it.
 */
static bool hand_over(struct shard *shard, bool with_policies)
{
    entity_list for_all = {0};

    shard->is_settling = true;
    freshness_before_hand_over(shard);
    shard->epoch++; /* so that no message overtakes one that is still a post */
    if (with_policies)
        policies_exhaust(shard);
    update_identities(shard, &for_all);

    const struct minutes minutes = freshness_check(shard, AT_HAND_OVER, 0);
    if (!shard->keeps_owners)
        borders_adjust(shard, minutes);
    for (uint32_t round = 1; !shard->run.failed; round++) {
        const uint64_t crowding = run_round(shard, &for_all);

        identity_deliver_posts(shard);

        const uint64_t concerns =
            meet(shard, AT_HAND_OVER, crowding | settle_concerns(shard)).concerns;

        shard->is_quitting |= (concerns & IS_QUITTING) != 0;
        if (!(concerns & (IS_UNSETTLED | IS_CROWDED)))
            break;
        if (round == MOST_ROUNDS)
            run_fail(&shard->run,
                     "the hand-over does not end: observers go on answering it with changes");
        if (crowding)
            ghosts_sweep(shard, false);
        shard->epoch++;
        update_identities(shard, &for_all);
    }
    list_free(&for_all);
    if (shard->may_have_copies)
        mail_drop_copies(shard);
    shard->may_have_copies = false;
    if (!shard->run.failed && mirror(shard))
        ghosts_sweep(shard, true);
    freshness_reset(shard);
    shard->is_settling = false;
    shard->epoch++;
    return !shard->run.failed;
}

bool settle_without_policies(struct shard *shard)
{
    return hand_over(shard, false);
}

void settle_show_ghosts(struct shard *shard)
{
    if (shard->run.failed)
        return;
    tw_emit(shard->run.tw, tw_shard_before_handlers, NULL);
    freshness_accept_reads(shard);
}

/* As a step begins, no system has yet searched a grid, which may so be built again. */
bool settle_policies(struct shard *shard)
{
    for (uint32_t turn = 1; policies_queue(shard, turn); turn++) {
        if (shard->is_stepping && !shard->is_amid_step)
            settle_show_ghosts(shard);
        if (run_submit(&shard->run))
            hand_over(shard, true);
    }
    return !shard->run.failed;
}

/* Observers of the hand-over itself may leave more for the policies to do. */
bool settle(struct shard *shard)
{
    return hand_over(shard, true) && settle_policies(shard);
}

bool settle_amid_step(struct shard *shard, bool keeps_owners)
{
    shard->is_amid_step = true;
    shard->keeps_owners = keeps_owners;
    settle(shard);
    shard->is_amid_step = shard->keeps_owners = false;
    return !shard->run.failed;
}
