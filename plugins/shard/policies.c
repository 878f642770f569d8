#include "policies.h"

#include "ghosts.h"
#include "meeting.h"
#include "naming.h"

enum { MOST_TURNS = 1000 };

static void note_doom(tw_context *tw, tw_entity entity, void *data)
{
    struct shard *shard = data;
    struct contact *contact = roster_find(&shard->roster, id_of(tw, entity));

    if (contact)
        contact->is_doomed = true;
}

static bool has_any_rank_acted(struct shard *shard)
{
    bool has_acted = false;

    if (!shard->run.failed)
        run_check(&shard->run, tw_apply_policies(shard->run.tw, &has_acted, note_doom, shard));
    return meet(shard, AT_POLICIES, has_acted ? HAS_APPLIED_POLICIES : 0).concerns != 0;
}

/* A chain of TW_LINK_DESTROY is followed across all borders first, so that it dies in one pass. */
bool policies_queue(struct shard *shard, uint32_t turn)
{
    if (!has_watched_components(shard->run.tw) || !has_any_rank_acted(shard))
        return false;
    if (turn == MOST_TURNS)
        return run_fail(&shard->run, "the hand-over does not end: observers go on answering the "
                                     "policies of links with changes that set those off again");
    while (ghosts_doom_dead(shard) && has_any_rank_acted(shard))
        continue;
    return !shard->run.failed;
}

void policies_exhaust(struct shard *shard)
{
    for (uint32_t turn = 1; has_watched_components(shard->run.tw) && naming_name_all(shard) &&
                            ghosts_bury_dead(shard) && policies_queue(shard, turn);
         turn++)
        run_submit(&shard->run);
}
