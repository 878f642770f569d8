#include "scenes.h"

#include "ghosts.h"
#include "identity.h"
#include "meeting.h"
#include "settle.h"

static void make_contacts(struct shard *shard, const tw_query *query, bool are_ghosts)
{
    entity_list entities = {0};

    append_matches(&shard->run, &entities, query);
    for (size_t i = 0; i < entities.count && !shard->run.failed; i++) {
        struct contact *contact = identity_contact(shard, entities.items[i]);

        if (!contact)
            break;
        contact->rank = are_ghosts ? UNKNOWN_RANK : shard->ranks.own;
        contact->is_ghost = contact->has_values = are_ghosts;
        contact->is_new = !are_ghosts;
    }
    list_free(&entities);
}

/* A dump has the tag, but so far only one rank has each of these. */
static bool untag(struct shard *shard)
{
    entity_list tagged = {0};

    append_matches(&shard->run, &tagged, shard->everywhere);
    for (size_t i = 0; i < tagged.count; i++)
        tw_remove(shard->run.tw, tagged.items[i], tw_everywhere);
    list_free(&tagged);
    return run_submit(&shard->run);
}

bool scenes_hand_over(struct shard *shard)
{
    const bool had_diverged = shard->has_diverged;
    const struct minutes minutes =
        meet(shard, AT_START, tw_count(shard->run.tw, shard->identified) ? IS_UNSETTLED : 0);

    if (!minutes.concerns || !untag(shard))
        return !shard->run.failed;
    make_contacts(shard, shard->identified, false);
    make_contacts(shard, shard->ghosts, true);
    shard->has_common_mail = true;
    if (!ghosts_find_owners(shard) || !settle(shard))
        return false;
    shard->has_diverged = had_diverged || minutes.load;
    shard->next_balance = 0; /* the start hooks may add many more */
    return true;
}
