#include "scenes.h"

#include "ghosts.h"
#include "identity.h"
#include "mail.h"
#include "meeting.h"
#include "settle.h"

/* So far they have no values, which one rank would have shown. */
static bool check_reads(struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    for (tw_id id = 0; id < tw_id_limit(tw) && !shard->run.failed; id++) {
        const char *reader = tw_take_usage(tw, id).reader;

        if (reader && stands_for_values(shard, id))
            run_fail(&shard->run,
                     "\"%s\" read \"%s\" of an entity in another rank's share of the scenes, which "
                     "is not known yet; read it in a start hook, within the halo",
                     reader, tw_type_by_id(tw, id)->name);
    }
    return !shard->run.failed;
}

/* Only names with odd slashes can make the ranks disagree about which entry is a parent. */
static void check_children(struct shard *shard, tw_entity ghost)
{
    tw_context *tw = shard->run.tw;

    for (tw_entity child = tw_first_child(tw, ghost); !tw_is_null(child) && !shard->run.failed;
         child = tw_next_sibling(tw, child)) {
        if (!tw_has(tw, child, tw_ghost))
            run_fail(&shard->run,
                     "the \"parent\" of the entry \"%s\" could mean two entries, which is unclear "
                     "across ranks; rename the one whose key starts with a slash",
                     tw_name(tw, child) ? tw_name(tw, child) : "");
    }
}

static void note_ghosts(struct shard *shard)
{
    entity_list ghosts = {0};

    append_matches(&shard->run, &ghosts, shard->ghosts);
    for (size_t i = 0; i < ghosts.count && !shard->run.failed; i++) {
        struct contact *contact = identity_contact(shard, ghosts.items[i]);

        if (!contact)
            break;
        contact->rank = UNKNOWN_RANK;
        contact->is_ghost = contact->has_values = true;
        check_children(shard, ghosts.items[i]);
    }
    list_free(&ghosts);
}

/* A dump shows their payloads only as bytes, with the handles of another run. */
static void drop_letters(struct shard *shard)
{
    letter_list letters = mail_take(shard);

    if (letters.count && !shard->ranks.own)
        tw_log(shard->run.tw, TW_WARNING,
               "a dump cannot carry messages, so those that were waiting are dropped; a save keeps "
               "them");
    list_free(&letters);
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
    tw_context *tw = shard->run.tw;
    const bool had_diverged = shard->has_diverged;
    const struct minutes minutes =
        meet(shard, AT_START, tw_count(tw, shard->identified) ? IS_UNSETTLED : 0);

    drop_letters(shard);
    if (!minutes.concerns || !check_reads(shard))
        return !shard->run.failed;

    const tw_subscription observers = identity_observe(shard, true);
    shard->has_diverged = true;
    note_ghosts(shard);
    if (untag(shard) && ghosts_find_owners(shard))
        settle_without_policies(shard);
    tw_dispose(tw, observers);
    shard->has_diverged = had_diverged || minutes.load;
    shard->next_balance = 0; /* the start hooks may add many more */
    return !shard->run.failed;
}
