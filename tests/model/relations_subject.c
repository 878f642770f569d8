#include "model/relations_subject.h"
#include "model/actions.h"

#include <check.h>

const tw_type *const parts[PARTS] = {TW_TYPE_OF(Health), TW_TYPE_OF(Cell), TW_TYPE_OF(Aim),
                                     TW_TYPE_OF(Bag), TW_TYPE_OF(tw_ghost)};
const char *const group_names[GROUPS] = {"fight", "care"};
relations_run run;

/* Not ck_assert, which writes to a pipe on each success. */
void differ(const char *condition)
{
    ck_abort_msg("MODEL_SEED=%lu: %s; %s", run.seed, condition, tw_error(run.tw));
}

tw_entity handle_of(int who)
{
    return who == NO_THING ? tw_null() : run.now.things[who].handle;
}

static int number_of(tw_entity handle)
{
    int who = MOST_THINGS - 1;

    while (who != NO_THING && !tw_same(run.now.things[who].handle, handle))
        who--;
    return who;
}

void note(uint64_t fact)
{
    run.history = (run.history ^ run.history >> 29 ^ fact) * 0x9e3779b97f4a7c15U;
}

static void note_batch(tw_context *tw, const tw_batch *batch)
{
    note(tw_hierarchy_revision(tw));
    note(batch->count);
    for (size_t i = 0; i < batch->count; i++)
        note(batch->entities[i].index);
}

static void digest_modified(const tw_batch *batch, bool are_ghosts)
{
    const Number *old = tw_read_old(batch, Health);
    const Number *present = tw_read(batch, Health);

    for (size_t i = 0; i < batch->count; i++)
        run.observed +=
            modification(number_of(batch->entities[i]), old[i].n, present[i].n, are_ghosts);
    run.totals->observed += batch->count;
}

static void observe(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    digest_modified(batch, false);
}

static void observe_ghosts(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    digest_modified(batch, true);
}

static void haunt(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        run.modified ^= (uint64_t)1 << number_of(batch->entities[i]);
    run.totals->ghosts += batch->count;
}

static void wound(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Number *health = tw_write(batch, Health);

    for (size_t i = 0; i < batch->count; i++)
        health[i].n -= health[i].n == VALUES - 1;
}

static void heal(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    Number *health = tw_write(batch, Health);

    for (size_t i = 0; i < batch->count; i++) {
        run.modified ^= (uint64_t)1 << number_of(batch->entities[i]);
        health[i].n += health[i].n == 0;
    }
    run.totals->modified += batch->count;
}

static void survey(tw_context *tw, const tw_batch *batch);

static void register_parts(void)
{
    run.is_health_enableable = draw(3) == 0;
    run.has_ghosts = draw(2);

    const uint32_t flags[] = {
        [HEALTH] = TW_WATCHED | (run.is_health_enableable ? TW_ENABLEABLE : 0), [BAG] = TW_BUFFER};
    for (part what = 0; what <= BAG; what++)
        tw_register_type(run.tw, parts[what], flags[what] | (draw(3) ? 0 : TW_SPARSE));
    if (run.has_ghosts)
        tw_component(run.tw, tw_ghost);
    run.now.are_policies_held = run.has_ghosts && draw(2);
    if (run.now.are_policies_held) {
        tw_component(run.tw, tw_stable_id);
        tw_share_start(run.tw, 0, 1);
    }
}

static void register_groups(void)
{
    run.now.is_fight_conditional = draw(3) == 0;
    tw_register_system_group(
        run.tw,
        TW_DESC(tw_system_group_desc, .name = group_names[FIGHT],
                .systems = run.has_ghosts ? "wound, heal, haunt" : "wound, heal",
                .required = run.now.is_fight_conditional ? "Bag, Health via Aim.who" : NULL));
    tw_register_system_group(run.tw, TW_DESC(tw_system_group_desc, .name = group_names[CARE],
                                             .systems = run.has_ghosts ? "heal, heal_local, haunt"
                                                                       : "heal, heal_local"));
}

void open_relations_world(void)
{
    run.world =
        tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR, .max_submission_iterations = 2));
    run.tw = tw_world_context(run.world);
    run.snapshot = NULL;
    run.now = (relations){.aim_policy = (tw_link_policy)draw(4)};
    run.now.bag_policy = (tw_link_policy)draw(4);
    register_parts();
    run.is_cell_indexed = draw(3);
    if (run.is_cell_indexed)
        tw_index(run.tw, Cell, n);
    tw_link(run.tw, Aim, who, run.now.aim_policy);
    tw_link(run.tw, Bag, who, run.now.bag_policy);
    tw_observe(run.tw, TW_MODIFIED, "Health", observe);
    tw_observe(run.tw, TW_MODIFIED, "tw_local, Health", observe);
    if (draw(2))
        tw_observe(run.tw, TW_REMOVED, "Aim, !Cell", note_batch);
    tw_system(run.tw, "survey", TW_FIXED, NULL, survey);
    tw_system(run.tw, "follow", TW_FIXED, "modified Aim | modified Bag, ?Cell via parent",
              note_batch);
    tw_register_system(run.tw,
                       TW_DESC(tw_system_desc, .name = "wound", .query = "mut Health, Cell",
                               .run = wound, .flags = draw(2) ? TW_PARALLEL : 0, .job_rows = 2));
    tw_system(run.tw, "heal", TW_FIXED, "mut modified Health", heal);
    tw_system(run.tw, "heal_local", TW_UPDATE, "tw_local, mut modified Health", heal);
    if (run.has_ghosts) {
        tw_observe(run.tw, TW_MODIFIED, "tw_ghost, Health", observe_ghosts);
        tw_system(run.tw, "haunt", TW_FIXED, "tw_ghost, modified Health", haunt);
    }
    register_groups();
    agree(tw_world_start(run.world) == TW_OK);
}

static void compare_lookup(part where, int key)
{
    size_t count = 0;
    size_t due = 0;
    const tw_entity *found = where == CELL
                                 ? tw_lookup(run.tw, Cell, n, &(int32_t){key}, &count)
                                 : tw_linked_type(run.tw, parts[where], 0, handle_of(key), &count);

    for (size_t i = 0; i < count; i++) {
        const int who = number_of(found[i]);

        agree(who != NO_THING && relations_finds(&run.now, who, where, key));
        agree(!i || found[i - 1].index < found[i].index);
    }
    for (int who = 0; who < run.now.count; who++)
        due += relations_finds(&run.now, who, where, key);
    agree(count == due);
    run.totals->found += count;
}

static int target_of(int who, bool is_parent)
{
    const thing *it = &run.now.things[who];

    if (is_parent)
        return it->parent;
    return it->now.has[AIM] ? it->now.values[AIM] : NO_THING;
}

typedef enum { NEEDED, EXCLUDED, OPTIONAL, VIA_FORMS } via_form;

static void compare_via(bool is_parent, via_form form, int seen_below)
{
    static const char *const texts[2][VIA_FORMS] = {
        {"Health via Aim.who", "!Health via Aim.who", "?Health via Aim.who"},
        {"Health via parent", "!Health via parent", "?Health via parent"}};
    tw_query *query = tw_query_new(run.tw, texts[is_parent][form]);
    uint64_t matched = 0;

    for (const tw_batch *batch = tw_first(run.tw, query); batch; batch = tw_next(batch)) {
        const Number *health = form == EXCLUDED ? NULL : tw_read_via(batch, Health);

        for (size_t i = 0; i < batch->count; i++) {
            const int who = number_of(batch->entities[i]);
            const int target = target_of(who, is_parent);

            matched ^= (uint64_t)1 << who;
            agree(!health == !relations_reach(&run.now, target));
            agree(!health || health[i].n == run.now.things[target].now.values[HEALTH]);
            run.totals->reached += health != NULL;
        }
    }
    for (int who = 0; who < MOST_THINGS; who++) {
        const thing *it = &run.now.things[who];
        const bool reaches = relations_reach(&run.now, target_of(who, is_parent));

        agree((matched >> who & 1) ==
              (who < seen_below && it->is_submitted && !it->now.has[GHOST_TAG] &&
               (form == OPTIONAL || reaches == (form == NEEDED))));
    }
    tw_query_free(run.tw, query);
}

static void survey(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    const via_form form = (via_form)draw(VIA_FORMS);

    compare_via(draw(2), form, FIRST_LOCAL);
}

void compare_relations(void)
{
    for (int key = 0; run.is_cell_indexed && key < VALUES; key++)
        compare_lookup(CELL, key);
    for (int who = 0; who < MOST_THINGS; who++) {
        if (tw_is_null(handle_of(who)))
            continue;

        const holdings *now = &run.now.things[who].now;
        const Number *health = tw_get(run.tw, handle_of(who), Health);
        const Pointer *aim = tw_get(run.tw, handle_of(who), Aim);
        size_t count = 0;
        const Pointer *items = tw_buffer(run.tw, handle_of(who), Bag, &count);

        agree(tw_alive(run.tw, handle_of(who)) == run.now.things[who].is_alive);
        agree(health ? now->has[HEALTH] && health->n == now->values[HEALTH] : !now->has[HEALTH]);
        agree(aim ? now->has[AIM] && tw_same(aim->who, handle_of(now->values[AIM]))
                  : !now->has[AIM]);
        agree(count == (size_t)now->item_count);
        for (size_t i = 0; i < count; i++)
            agree(tw_same(items[i].who, handle_of(now->items[i])));
        run.totals->local_links += aim && who >= FIRST_LOCAL;
        compare_lookup(AIM, who);
        compare_lookup(BAG, who);
    }
    compare_via(false, (via_form)draw(VIA_FORMS), MOST_THINGS);
    compare_via(true, (via_form)draw(VIA_FORMS), MOST_THINGS);
}
