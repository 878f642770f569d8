#include "identity.h"

#include "naming.h"

#include <inttypes.h>

struct contact *identity_contact(struct shard *shard, tw_entity entity)
{
    tw_context *tw = shard->run.tw;
    const uint64_t id = id_of(tw, entity);

    if (id <= TW_KEY_DEAD) {
        run_fail(&shard->run,
                 "entity %u:%u has the tw_stable_id %" PRIu64 "; take one from tw_child_id",
                 entity.index, entity.generation, id);
        return NULL;
    }

    struct contact *contact = roster_add(&shard->roster, &shard->run, id);
    if (!contact || tw_same(contact->entity, entity))
        return contact;
    if (tw_alive(tw, contact->entity)) {
        run_fail(&shard->run,
                 "entities %u:%u and %u:%u have the same tw_stable_id; the children that a parent "
                 "gets in one step and system need different places in tw_child_id",
                 contact->entity.index, contact->entity.generation, entity.index,
                 entity.generation);
        return NULL;
    }
    *contact = (struct contact){.id = id, .entity = entity, .rank = shard->ranks.own};
    return contact;
}

/* Whether its tree is a newborn, or has gained or lost its place. One rank can tell that too. */
static bool may_change_rank(tw_context *tw, tw_entity entity, void *data)
{
    const struct shard *shard = data;

    if (tw_same(entity, tw_global(tw)) || !tw_alive(tw, entity))
        return false;

    const tw_entity root = root_of(tw, entity);
    const struct contact *contact = roster_find(&shard->roster, id_of(tw, root));
    const bool has_place = tw_has(tw, root, Position);
    return !id_of(tw, root) || (contact && contact->is_new) ||
           has_place == tw_has(tw, root, tw_everywhere) ||
           has_place == tw_has(tw, entity, tw_everywhere);
}

bool identity_deliver_posts(struct shard *shard)
{
    tw_target_fn *is_due = shard->keeps_owners ? may_change_rank : NULL;

    return !shard->run.failed &&
           run_check(&shard->run, tw_submit_and_deliver(shard->run.tw, is_due, shard));
}

bool identity_note_birth(struct shard *shard, tw_entity entity)
{
    struct contact *contact = identity_contact(shard, entity);

    if (contact)
        contact->is_new = contact->is_young = shard->is_unsettled = true;
    return contact != NULL;
}

static void note_births(tw_context *tw, const tw_batch *batch)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    for (size_t i = 0; batch->cause != TW_CAUSE_HAND_OVER && i < batch->count; i++) {
        if (!identity_note_birth(shard, batch->entities[i]))
            return;
    }
}

static void note_deaths(tw_context *tw, const tw_batch *batch)
{
    tw_state(tw, tw_shard_state)->is_unsettled |= batch->cause != TW_CAUSE_HAND_OVER;
}

tw_subscription identity_observe(const struct shard *shard, bool with_existing)
{
    tw_context *tw = shard->run.tw;
    const tw_subscription both = tw_group(tw);

    tw_gather(
        tw, both,
        tw_register_observer(tw, TW_DESC(tw_observer_desc, .name = "note_births", .event = TW_ADDED,
                                         .scope = "tw_stable_id", .handler = note_births,
                                         .flags = with_existing ? TW_EXISTING : 0)));
    if (shard->ranks.count > 1)
        tw_gather(tw, both, tw_observe(tw, TW_REMOVED, "tw_stable_id", note_deaths));
    return both;
}

/* Sets the tags and the contacts of one tree, in which some member is, or was, on every rank. */
static void classify_tree(struct shard *shard, tw_entity root, entity_list *for_all)
{
    tw_context *tw = shard->run.tw;
    const bool is_for_all = !tw_has(tw, root, Position);

    for (tw_entity at = root; !tw_is_null(at); at = next_in_tree(tw, root, at, true)) {
        const bool was_for_all = tw_has(tw, at, tw_everywhere);
        struct contact *contact = is_for_all || was_for_all ? identity_contact(shard, at) : NULL;

        if (!contact)
            continue;
        contact->rank = is_for_all ? EVERYWHERE : shard->ranks.own;
        contact->is_known = true;
        contact->is_new |= !is_for_all;
        if (!is_for_all)
            tw_remove(tw, at, tw_everywhere);
        if (!was_for_all && list_push(&shard->run, for_all, at))
            tw_add_tag(tw, at, tw_everywhere);
    }
}

bool identity_update(struct shard *shard, entity_list *for_all)
{
    tw_context *tw = shard->run.tw;
    entity_list members = {0}, roots = {0};

    if (!naming_name_all(shard))
        return false;
    append_matches(&shard->run, &members, shard->placeless);
    for (size_t i = 0; i < members.count; i++) {
        if (tw_is_null(tw_parent(tw, members.items[i])))
            (void)list_push(&shard->run, &roots, members.items[i]);
    }
    members.count = 0;
    append_matches(&shard->run, &members, shard->everywhere);
    for (size_t i = 0; i < members.count; i++) {
        if (!tw_has(tw, tw_parent(tw, members.items[i]), tw_everywhere))
            (void)list_push(&shard->run, &roots, root_of(tw, members.items[i]));
    }
    entities_sort_unique(&roots);
    for (size_t i = 0; i < roots.count; i++)
        classify_tree(shard, roots.items[i], for_all);
    list_free(&members);
    list_free(&roots);
    return run_submit(&shard->run);
}
