/* The host cannot tell who spawned an entity, so one without an id is named after its contents.
 * Equal ones are numbered by a rank that those contents choose. If every rank has as many, they are
 * taken for copies of what all have spawned alike, as in an init, and get the same numbers. */
#include "naming.h"

#include "ghosts.h"
#include "identity.h"
#include "meeting.h"

#include <stdio.h>

/* An entity without an id whose parent, if any, has one. */
struct family {
    uint64_t name; /* a hash of the step and of all that its members hold */
    tw_entity top;
    uint32_t order; /* among equal ones: a child's place among its siblings, or a root's index */
};

enum verdict { ARE_DISTINCT, ARE_COPIES, ARE_UNCLEAR };

/* How many families of a name a rank has, and in the answer the first of their numbers. */
struct claim {
    uint64_t name;
    uint64_t count, first;
    uint32_t rank;
    uint32_t verdict;
};

typedef LIST(struct family) family_list;
typedef LIST(struct claim) claim_list;

static int by_name_and_order(const void *first, const void *second)
{
    const struct family *a = first, *b = second;

    return a->name != b->name ? ORDER_OF(a->name, b->name) : ORDER_OF(a->order, b->order);
}

static int by_name_and_rank(const void *first, const void *second)
{
    const struct claim *a = first, *b = second;

    return a->name != b->name ? ORDER_OF(a->name, b->name) : ORDER_OF(a->rank, b->rank);
}

static uint64_t id_or_placeholder(tw_context *tw, tw_entity entity, void *data TW_UNUSED)
{
    const uint64_t id = id_of(tw, entity);

    return id > TW_KEY_DEAD ? id : TW_KEY_DEAD + 1;
}

/* The top and its descendants, down to any that have an id. */
static void list_members(struct shard *shard, tw_entity top, entity_list *members)
{
    tw_context *tw = shard->run.tw;

    members->count = 0;
    for (tw_entity at = top; !tw_is_null(at);) {
        const bool is_nameless = !tw_has(tw, at, tw_stable_id);

        if (is_nameless)
            (void)list_push(&shard->run, members, at);
        at = next_in_tree(tw, top, at, is_nameless);
    }
}

static void add_family(struct shard *shard, struct family family, entity_list *members,
                       family_list *families)
{
    tw_context *tw = shard->run.tw;
    uint64_t contents = 0;

    list_members(shard, family.top, members);
    run_check(&shard->run, tw_pack_entities(tw, TW_DESC(tw_packer, .key_of = id_or_placeholder),
                                            members->items, members->count, &contents));
    family.name = tw_child_id(tw, tw_global(tw), contents).value;
    (void)list_push(&shard->run, families, family);
}

static void add_children(struct shard *shard, tw_entity parent, entity_list *members,
                         family_list *families)
{
    tw_context *tw = shard->run.tw;
    uint32_t place = 0;

    for (tw_entity child = tw_first_child(tw, parent); !tw_is_null(child) && !shard->run.failed;
         child = tw_next_sibling(tw, child), place++) {
        if (!tw_has(tw, child, tw_stable_id))
            add_family(shard, (struct family){.top = child, .order = place}, members, families);
    }
}

static family_list find_families(struct shard *shard, entity_list *members)
{
    tw_context *tw = shard->run.tw;
    entity_list nameless = {0}, parents = {0};
    family_list families = {0};

    append_matches(&shard->run, &nameless, shard->unidentified);
    for (size_t i = 0; i < nameless.count && !shard->run.failed; i++) {
        const tw_entity top = nameless.items[i], parent = tw_parent(tw, top);

        if (tw_is_null(parent))
            add_family(shard, (struct family){.top = top, .order = top.index}, members, &families);
        else if (tw_has(tw, parent, tw_stable_id))
            (void)list_push(&shard->run, &parents, parent);
    }
    entities_sort_unique(&parents);
    for (size_t i = 0; i < parents.count; i++)
        add_children(shard, parents.items[i], members, &families);
    list_free(&nameless);
    list_free(&parents);
    list_sort(&families, by_name_and_order);
    return families;
}

/* Sends each claim to the rank that its name chooses or, as an `answer`, back. Leaves those that
 * have come in their place, in order. */
static void exchange_claims(struct shard *shard, claim_list *claims, bool as_answers)
{
    message_list messages = {0};

    for (size_t i = 0; i < claims->count && !shard->run.failed; i++) {
        const struct claim *claim = &claims->items[i];
        byte_list *bytes =
            messages_for(&shard->run, &messages,
                         as_answers ? claim->rank : (uint32_t)(claim->name % shard->ranks.count));

        if (bytes)
            list_append(&shard->run, bytes, claim, sizeof *claim);
    }
    claims->count = 0;
    ranks_exchange(&shard->ranks, &messages);
    for (size_t i = 0; i < messages.count; i++)
        list_append(&shard->run, claims, messages.items[i].bytes.items,
                    messages.items[i].bytes.count / sizeof *claims->items);
    messages_free(&messages);
    list_sort(claims, by_name_and_rank);
}

/* For the claims to one name. Its numbers go on from those given earlier in the step. */
static void decide(struct shard *shard, struct claim *claims, size_t count)
{
    struct contact *given = roster_add(&shard->names, &shard->run, claims->name);
    enum verdict verdict = count > 1 && count == shard->ranks.count ? ARE_COPIES : ARE_DISTINCT;

    if (!given)
        return;
    given->entity = tw_global(shard->run.tw);
    for (size_t i = 1; i < count && verdict == ARE_COPIES; i++)
        verdict = claims[i].count == claims->count ? ARE_COPIES : ARE_UNCLEAR;
    for (size_t i = 0; i < count; i++) {
        claims[i].verdict = verdict;
        claims[i].first = given->twins;
        if (verdict == ARE_DISTINCT || i + 1 == count)
            given->twins += (uint32_t)claims[i].count;
    }
}

/* For all ranks: an answered claim for each name among the families, in their order. */
static claim_list claim_numbers(struct shard *shard, const family_list *families)
{
    claim_list claims = {0};

    for (size_t i = 0; i < families->count && !shard->run.failed; i++) {
        const uint64_t name = families->items[i].name;

        if (claims.count && claims.items[claims.count - 1].name == name)
            claims.items[claims.count - 1].count++;
        else
            (void)list_push(&shard->run, &claims,
                            (struct claim){name, .count = 1, .rank = shard->ranks.own});
    }
    exchange_claims(shard, &claims, false);
    for (size_t first = 0, end = 0; first < claims.count && !shard->run.failed; first = end) {
        while (end < claims.count && claims.items[end].name == claims.items[first].name)
            end++;
        decide(shard, &claims.items[first], end - first);
    }
    exchange_claims(shard, &claims, true);
    return claims;
}

struct description {
    char text[256];
};

static struct description components_of(tw_context *tw, tw_entity entity)
{
    struct description description = {"no component"};
    size_t used = 0;

    for (tw_id id = 1; id < tw_id_limit(tw) && used < sizeof description.text; id++) {
        const tw_type *type = tw_type_by_id(tw, id);

        if (type && tw_has_type(tw, entity, type))
            used += (size_t)snprintf(description.text + used, sizeof description.text - used,
                                     "%s%s", used ? ", " : "", type->name);
    }
    return description;
}

void naming_warn_of_merging(struct shard *shard, tw_entity entity, const char *why)
{
    if (!shard->has_warned)
        tw_log(shard->run.tw, TW_WARNING, "entities of several ranks (with %s) have become one: %s",
               components_of(shard->run.tw, entity).text, why);
    shard->has_warned = true;
}

void naming_begin(struct shard *shard)
{
    tw_context *tw = shard->run.tw;

    for (const tw_batch *batch = tw_first(tw, shard->unidentified); batch; batch = tw_next(batch)) {
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->entities[i].index >= shard->alike_below)
                shard->alike_below = batch->entities[i].index + 1;
        }
    }
    for (const tw_batch *batch = tw_first(tw, shard->identified); batch; batch = tw_next(batch)) {
        for (size_t i = 0; i < batch->count; i++) {
            if (batch->entities[i].index < shard->alike_below)
                shard->alike_below = batch->entities[i].index;
        }
    }
}

static void report(struct shard *shard, tw_entity top, enum verdict verdict)
{
    if (verdict == ARE_UNCLEAR)
        run_fail(&shard->run,
                 "every rank has spawned equal entities without an id (with %s), but not as many, "
                 "so some may be copies; give each an id from tw_child_id",
                 components_of(shard->run.tw, top).text);
    else if (verdict == ARE_COPIES && !shard->ranks.own && shard->has_diverged &&
             top.index >= shard->alike_below)
        naming_warn_of_merging(shard, top,
                               "every rank spawned the same without an id. Give each an id from "
                               "tw_child_id, which says whether they are one or several");
}

/* Descendants are named after the top. */
static void name_members(tw_context *tw, const entity_list *members, uint64_t name)
{
    const tw_stable_id top = tw_child_id(tw, tw_global(tw), name);

    for (size_t i = 0; i < members->count; i++) {
        const tw_stable_id id = i ? tw_child_id(tw, tw_global(tw), top.value + i) : top;

        tw_add(tw, members->items[i], tw_stable_id, &id);
    }
}

static void name_families(struct shard *shard)
{
    entity_list members = {0};
    family_list families = find_families(shard, &members);
    claim_list claims = claim_numbers(shard, &families);
    size_t at = 0;

    for (size_t i = 0; i < claims.count && !shard->run.failed; i++) {
        const struct claim *claim = &claims.items[i];

        for (uint64_t twin = 0; twin < claim->count && at < families.count; twin++, at++) {
            report(shard, families.items[at].top, claim->verdict);
            list_members(shard, families.items[at].top, &members);
            name_members(shard->run.tw, &members, claim->name + claim->first + twin);
        }
    }
    list_free(&members);
    list_free(&families);
    list_free(&claims);
}

static bool has_nameless(struct shard *shard)
{
    return identity_deliver_posts(shard) &&
           meet(shard, AT_HAND_OVER,
                tw_count(shard->run.tw, shard->unidentified) ? HAS_NAMELESS : 0)
               .concerns;
}

/* Observers may answer with more spawns. */
bool naming_name_all(struct shard *shard)
{
    enum { MOST_TURNS = 100 };

    if (shard->named_at != tw_step_number(shard->run.tw))
        roster_free(&shard->names);
    shard->named_at = tw_step_number(shard->run.tw);
    for (int turn = 0; has_nameless(shard); turn++) {
        if (turn == MOST_TURNS)
            run_fail(&shard->run, "observers go on spawning as entities get their tw_stable_id");
        if (ghosts_bury_dead(shard)) /* since a name tells live references from dead ones */
            name_families(shard);
    }
    shard->has_diverged = true;
    shard->alike_below = 0;
    return !shard->run.failed;
}
