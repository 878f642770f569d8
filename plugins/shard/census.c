#include "census.h"

#include <inttypes.h>

struct contact *census_contact(struct shard *shard, tw_entity entity)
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

void census_note_births(tw_context *tw, const tw_batch *batch)
{
    struct shard *shard = tw_state(tw, tw_shard_state);

    for (size_t i = 0; batch->cause != TW_CAUSE_HAND_OVER && i < batch->count; i++) {
        struct contact *contact = census_contact(shard, batch->entities[i]);

        if (!contact)
            return;
        contact->is_new = shard->is_unsettled = true;
    }
}

void census_note_deaths(tw_context *tw, const tw_batch *batch)
{
    tw_state(tw, tw_shard_state)->is_unsettled |= batch->cause != TW_CAUSE_HAND_OVER;
}

static uint64_t id_or_placeholder(tw_context *tw, tw_entity entity, void *data TW_UNUSED)
{
    const uint64_t id = id_of(tw, entity);

    return id > TW_KEY_DEAD ? id : TW_KEY_DEAD + 1;
}

/* The host cannot tell who spawned an entity, so one without an id is named after its contents.
 * That also gives one id to the copies of what every rank spawns alike, as from a scene. */
static uint64_t name_after_contents(struct shard *shard, tw_entity entity)
{
    tw_context *tw = shard->run.tw;
    uint64_t contents = 0;

    run_check(&shard->run, tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = id_or_placeholder),
                                            &entity, 1, &contents));

    const uint64_t id = tw_child_id(tw, tw_global(tw), contents).value;
    struct contact *first = roster_add(&shard->roster, &shard->run, id);
    if (first && !tw_is_null(first->entity))
        return tw_child_id(tw, tw_global(tw), contents + ++first->twins).value;
    if (first)
        *first = (struct contact){.id = id, .entity = entity, .rank = shard->ranks.own};
    return id;
}

/* Its descendants, down to any that have an id, are named after it. */
static void name_family(struct shard *shard, tw_entity top)
{
    tw_context *tw = shard->run.tw;
    const tw_stable_id first = {name_after_contents(shard, top)};
    uint64_t place = 0;

    for (tw_entity at = top; !tw_is_null(at);) {
        const bool is_nameless = !tw_has(tw, at, tw_stable_id);

        if (is_nameless) {
            const tw_stable_id id =
                place ? tw_child_id(tw, tw_global(tw), first.value + place) : first;

            tw_add(tw, at, tw_stable_id, &id);
            place++;
        }
        at = next_in_tree(tw, top, at, is_nameless);
    }
}

static int by_index(const void *a, const void *b)
{
    return ORDER_OF(((const tw_entity *)a)->index, ((const tw_entity *)b)->index);
}

/* Observers may answer with more spawns. */
static bool name_all(struct shard *shard)
{
    enum { MOST_TURNS = 100 };
    tw_context *tw = shard->run.tw;
    entity_list nameless = {0};

    for (int turn = 0; run_submit(&shard->run) && tw_count(tw, shard->unidentified); turn++) {
        if (turn == MOST_TURNS)
            run_fail(&shard->run, "observers go on spawning as entities get their tw_stable_id");
        nameless.count = 0;
        append_matches(&shard->run, &nameless, shard->unidentified);
        list_sort(&nameless, by_index);
        for (size_t i = 0; i < nameless.count && !shard->run.failed; i++) {
            const tw_entity parent = tw_parent(tw, nameless.items[i]);

            if (tw_is_null(parent) || tw_has(tw, parent, tw_stable_id))
                name_family(shard, nameless.items[i]);
        }
    }
    list_free(&nameless);
    return !shard->run.failed;
}

/* Sets the tags and the contacts of one tree, in which some member is, or was, on every rank. */
static void classify_tree(struct shard *shard, tw_entity root, entity_list *for_all)
{
    tw_context *tw = shard->run.tw;
    const bool is_for_all = !tw_has(tw, root, Position);

    for (tw_entity at = root; !tw_is_null(at); at = next_in_tree(tw, root, at, true)) {
        const bool was_for_all = tw_has(tw, at, tw_everywhere);
        struct contact *contact = is_for_all || was_for_all ? census_contact(shard, at) : NULL;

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

bool census_take(struct shard *shard, entity_list *for_all)
{
    tw_context *tw = shard->run.tw;
    entity_list members = {0}, roots = {0};

    if (!name_all(shard))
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
    list_sort(&roots, by_index);
    for (size_t i = 0; i < roots.count; i++) {
        if (!i || !tw_same(roots.items[i], roots.items[i - 1]))
            classify_tree(shard, roots.items[i], for_all);
    }
    list_free(&members);
    list_free(&roots);
    return run_submit(&shard->run);
}
