#include "model/relations.h"
#include "model/actions.h"
#include "model/relations_subject.h"

#include <check.h>

enum { TURNS = 130 };

static bool uses_locals(void)
{
    return run.seed & 1;
}

static int roll(int limit)
{
    return run.is_local_turn ? (int)tw_random_below(&run.local_random, (uint32_t)limit)
                             : draw(limit);
}

/* How many of the parts a thing of the turn's kind may have. */
static part part_count(void)
{
    return run.has_ghosts && !run.is_local_turn ? PARTS : GHOST_TAG;
}

/* Any of the turn's kind, the dead too; or none. */
static int draw_thing(void)
{
    const int drawn = roll((run.is_local_turn ? run.now.local_count : run.now.count) + 1) - 1;

    return run.is_local_turn && drawn != NO_THING ? FIRST_LOCAL + drawn : drawn;
}

/* A parent or a link's target. That of a local thing may be of either kind. */
static int draw_target(void)
{
    return run.is_local_turn && roll(2) ? roll(run.now.count + 1) - 1 : draw_thing();
}

typedef union {
    Number number;
    Pointer pointer;
} any_value;

static int draw_value(part what, any_value *value)
{
    const int drawn = what < AIM ? roll(VALUES) : draw_target();

    if (what < AIM)
        value->number.n = drawn;
    else
        value->pointer.who = handle_of(drawn);
    return drawn;
}

static void spawn(void)
{
    thing it = {.is_alive = true, .parent = roll(3) ? NO_THING : draw_target()};
    any_value values[PARTS];
    tw_part given[PARTS + 1];
    size_t count = 0;

    if (run.is_local_turn ? FIRST_LOCAL + run.now.local_count == MOST_THINGS
                          : run.now.count == FIRST_LOCAL)
        return;
    if (run.is_local_turn)
        given[count++] = (tw_part)tw_default(tw_local);
    for (part what = 0; what < part_count(); what++) {
        it.now.has[what] = what == GHOST_TAG ? roll(5) == 0 : roll(3) != 0;
        if (it.now.has[what] && what < BAG)
            it.now.values[what] = draw_value(what, &values[what]);
        if (it.now.has[what])
            given[count++] = (tw_part){parts[what], what >= BAG ? NULL : &values[what]};
    }
    it.handle = tw_spawn_parts(run.tw, given, count, TW_HERE);
    if (it.parent != NO_THING && run.now.things[it.parent].is_alive)
        tw_set_parent(run.tw, it.handle, handle_of(it.parent));
    else
        it.parent = NO_THING;
    run.now.things[run.is_local_turn ? FIRST_LOCAL + run.now.local_count++ : run.now.count++] = it;
}

static void write_to(thing *it, part what)
{
    any_value value;
    const int drawn = draw_value(what, &value);

    if (what != BAG) {
        tw_set_type(run.tw, it->handle, parts[what], &value);
        it->now.values[what] = drawn;
    } else if (it->now.item_count < BAG_SIZE && roll(4)) {
        tw_append(run.tw, it->handle, Bag, &value.pointer);
        it->now.items[it->now.item_count++] = drawn;
    } else {
        it->now.item_count /= 2;
        tw_resize_buffer(run.tw, it->handle, Bag, (size_t)it->now.item_count);
    }
}

static void take(thing *it, part what)
{
    tw_remove_type(run.tw, it->handle, parts[what], TW_HERE);
    it->commands[what] = TAKE;
}

static void give(thing *it, part what)
{
    any_value value;

    it->given[what] = draw_value(what, &value);
    tw_add_type(run.tw, it->handle, parts[what], what >= BAG ? NULL : &value, TW_HERE);
    it->commands[what] = GIVE;
}

static void change(void)
{
    const int who = draw_thing();
    const part what = (part)roll((int)part_count());
    const int choice = roll(12);
    thing *it = who == NO_THING ? NULL : &run.now.things[who];

    if (!it || !it->is_alive)
        return;
    if (choice == 0) {
        tw_destroy(run.tw, it->handle);
        it->is_doomed = true;
    } else if (choice < 6 && it->commands[what] == NO_COMMAND) {
        (choice < 3 ? take : give)(it, what);
    } else if (choice < 9 && what == HEALTH && it->now.has[what] && run.is_health_enableable) {
        it->now.is_off = !it->now.is_off;
        tw_enable(run.tw, it->handle, Health, !it->now.is_off);
    } else if (it->now.has[what] && what != GHOST_TAG) {
        write_to(it, what);
    }
}

static void act_on_locals(void)
{
    run.is_local_turn = true;
    if (run.has_locals && roll(2))
        (roll(4) ? change : spawn)();
    run.is_local_turn = false;
}

static void expect_submission(void)
{
    agree(run.observed == relations_submit(&run.now));
    run.observed = 0;
}

static void submit(void)
{
    agree(tw_submit(run.tw) == TW_OK);
    expect_submission();
}

static void apply_policies(void)
{
    const bool are_held = run.now.are_policies_held;

    submit();
    for (bool has_acted = true; has_acted;) {
        agree(tw_apply_policies(run.tw, &has_acted, NULL, NULL) == TW_OK);
        agree((are_held || !has_acted) && tw_submit(run.tw) == TW_OK);
    }
    run.now.are_policies_held = false;
    expect_submission();
    run.now.are_policies_held = are_held;
}

/* A pass with one change has a path of its own in the host. */
static void change_alone(void)
{
    submit();
    (draw(4) ? change : spawn)();
    submit();
}

/* So has a streak of like commands on a sparse component. Local things get theirs in between. */
static void change_in_streak(void)
{
    const part what = (part)draw((int)part_count());
    void (*const queue)(thing *, part) = draw(2) ? give : take;
    const bool is_alike = draw(2);

    submit();
    for (int who = draw(run.now.count + 1); who < run.now.count; who++) {
        thing *it = &run.now.things[who];
        thing *local = &run.now.things[FIRST_LOCAL + who % (MOST_THINGS - FIRST_LOCAL)];

        if (it->is_alive && (!is_alike || it->now.has[what] == (queue == take)))
            queue(it, what);
        run.is_local_turn = true;
        if (what < part_count() && local->is_alive && local->commands[what] == NO_COMMAND &&
            roll(3) == 0)
            queue(local, what);
        run.is_local_turn = false;
    }
    submit();
}

static void compact(void)
{
    agree(tw_compact(run.tw) == TW_OK);
    expect_submission();
}

/* The new parent has a lower number, as the reference needs. */
static void move_local_child(void)
{
    submit();
    run.is_local_turn = true;

    const int child = draw_thing();
    const int parent = draw_target();
    if (parent < child && run.now.things[child].is_alive &&
        (parent == NO_THING || run.now.things[parent].is_alive)) {
        tw_set_parent(run.tw, handle_of(child), handle_of(parent));
        run.now.things[child].parent = parent;
    }
    run.is_local_turn = false;
    submit();
}

static int count_in_tree(int root, bool ghosts_only)
{
    int count = !ghosts_only || run.now.things[root].now.has[GHOST_TAG];

    for (int who = root + 1; who < run.now.count; who++)
        count += run.now.things[who].parent == root ? count_in_tree(who, ghosts_only) : 0;
    return count;
}

/* The copy of a ghost is no ghost, so a policy may destroy it before note_copy has its handle. */
static bool can_clone(int root)
{
    const int size = count_in_tree(root, false);
    const bool destroys =
        run.now.aim_policy == TW_LINK_DESTROY || run.now.bag_policy == TW_LINK_DESTROY;

    return run.now.things[root].is_alive && run.now.count + size <= FIRST_LOCAL &&
           (size == 1 || !destroys || !count_in_tree(root, true));
}

/* Children are in order of number. `copies` gets the number of each original's copy. */
static void note_copy(int original, tw_entity handle, int parent, int *copies)
{
    const int copy = copies[original] = run.now.count++;
    tw_entity child = tw_first_child(run.tw, handle);

    run.now.things[copy] = (thing){
        .handle = handle, .is_alive = true, .parent = parent, .now = run.now.things[original].now};
    for (int who = original + 1; who < copy; who++) {
        if (run.now.things[who].parent == original && copies[who] == who) {
            note_copy(who, child, copy, copies);
            child = tw_next_sibling(run.tw, child);
        }
    }
    agree(tw_is_null(child));
}

static void redirect(int *link, const int *copies)
{
    *link = *link == NO_THING ? NO_THING : copies[*link];
}

static void clone_tree(void)
{
    const int root = draw_thing();
    const int first = run.now.count;
    int copies[FIRST_LOCAL];

    submit();
    if (root == NO_THING || !can_clone(root))
        return;
    for (int who = 0; who < FIRST_LOCAL; who++)
        copies[who] = who;

    const tw_entity handle = tw_clone_tree(run.tw, handle_of(root));
    agree(tw_submit(run.tw) == TW_OK);
    note_copy(root, handle, run.now.things[root].parent, copies);
    for (thing *it = run.now.things + first; it < run.now.things + run.now.count; it++) {
        it->now.has[GHOST_TAG] = false;
        redirect(&it->now.values[AIM], copies);
        for (int i = 0; i < it->now.item_count; i++)
            redirect(&it->now.items[i], copies);
        run.totals->cloned++;
    }
    expect_submission();
}

static void step(void)
{
    submit();
    run.modified = 0;
    agree(tw_world_step(run.world) == TW_OK);
    agree(run.modified == relations_step(&run.now));
    expect_submission();
}

static void switch_group(void)
{
    const int group = draw(GROUPS);

    run.now.is_group_off[group] = draw(3) == 0;
    agree(tw_enable_system_group(run.tw, group_names[group], !run.now.is_group_off[group]) ==
          TW_OK);
}

static void save(void)
{
    run.snapshot = run.snapshot ? run.snapshot : tw_snapshot_new(run.tw);
    agree(tw_take_snapshot(run.tw, run.snapshot, draw(2) ? TW_PORTABLE : 0) == TW_OK);
    run.saved = run.now;
    note(tw_checksum(run.tw));
}

/* The handles of the things that a restore has undone will be given out again. */
static void drop_links_to_undone(thing *it)
{
    for (part what = AIM; what <= BAG; what++) {
        const int *links = what == AIM ? &it->now.values[AIM] : it->now.items;
        const int count = what == AIM ? it->now.has[AIM] : it->now.item_count;

        for (int i = 0; i < count; i++) {
            if (links[i] >= run.now.count && links[i] < FIRST_LOCAL)
                take(it, what);
        }
    }
}

static void restore(void)
{
    if (!run.snapshot)
        return;
    agree(tw_restore_snapshot(run.tw, run.snapshot, 0) == TW_OK);
    relations_restore(&run.now, &run.saved);
    if (!uses_locals())
        return;
    submit();
    for (int who = FIRST_LOCAL; who < MOST_THINGS; who++)
        drop_links_to_undone(&run.now.things[who]);
    submit();
}

/* A file has the handles, the order of rows, and the changes that have not been seen yet. */
static void note_file(void)
{
    tw_snapshot *file = tw_snapshot_new(run.tw);
    size_t size = 0;

    agree(tw_take_snapshot(run.tw, file, TW_PORTABLE) == TW_OK);

    const unsigned char *bytes = tw_snapshot_bytes(file, &size);
    for (size_t i = 0; i < size; i++)
        note(bytes[i]);
    tw_snapshot_free(run.tw, file);
}

static uint64_t run_once(bool has_locals)
{
    static void (*const actions[])(void) = {spawn,
                                            spawn,
                                            spawn,
                                            spawn,
                                            change,
                                            change,
                                            change,
                                            change,
                                            change,
                                            change,
                                            change,
                                            change,
                                            change,
                                            submit,
                                            step,
                                            step,
                                            save,
                                            restore,
                                            compare_relations,
                                            compare_relations,
                                            change_alone,
                                            change_in_streak,
                                            clone_tree,
                                            compact,
                                            apply_policies,
                                            move_local_child,
                                            switch_group};

    actions_reset(run.seed);
    run.has_locals = has_locals;
    run.local_random = (tw_random){run.seed};
    run.observed = run.history = 0;
    open_relations_world();
    for (int turn = 0; turn < TURNS; turn++) {
        actions[draw(sizeof actions / sizeof *actions)]();
        act_on_locals();
    }
    step();
    compare_relations();
    note_file();
    tw_world_free(run.world);
    return run.history;
}

void run_relations_program(unsigned long seed, relations_tally *totals)
{
    run.seed = seed;
    run.totals = totals;

    const uint64_t history = run_once(false);
    if (uses_locals() && run_once(true) != history)
        ck_abort_msg("MODEL_SEED=%lu: local entities changed the simulation", seed);
}
