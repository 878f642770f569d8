#include "model/relations.h"
#include "model/actions.h"
#include "model/relations_reference.h"

#include <check.h>
#include <tickwell/embed.h>

enum { TURNS = 120, VALUES = 4 };

typedef struct {
    int32_t n;
} Number;
typedef struct {
    tw_entity who;
} Pointer;

TW_TYPE_AS(Health, Number, n);
TW_TYPE_AS(Cell, Number, n);
TW_TYPE_AS(Aim, Pointer, who);
TW_TYPE_AS(Bag, Pointer, who);

static const tw_type *const parts[PARTS] = {TW_TYPE_OF(Health), TW_TYPE_OF(Cell), TW_TYPE_OF(Aim),
                                            TW_TYPE_OF(Bag)};

static struct {
    unsigned long seed;
    relations_tally *totals;
    tw_world *world;
    tw_context *tw;
    tw_snapshot *snapshot;
    relations now, saved;
    uint64_t observed;
    uint64_t modified; /* a bit for each thing that the system was shown */
    bool is_cell_indexed;
    bool has_locals;
    bool is_local_turn;
    tw_random local_random; /* so that the simulation draws the same without local entities */
    uint64_t history;       /* a digest of what the simulation has seen */
} run;

#define agree(condition) ((condition) ? (void)0 : differ(#condition))

/* Not ck_assert, which writes to a pipe on each success. */
static void differ(const char *condition)
{
    ck_abort_msg("MODEL_SEED=%lu: %s; %s", run.seed, condition, tw_error(run.tw));
}

static tw_entity handle_of(int who)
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

static bool uses_locals(void)
{
    return run.seed & 1;
}

static int roll(int limit)
{
    return run.is_local_turn ? (int)tw_random_below(&run.local_random, (uint32_t)limit)
                             : draw(limit);
}

static void note(uint64_t fact)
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

static void observe(tw_context *tw TW_UNUSED, const tw_batch *batch)
{
    const Number *old = tw_read_old(batch, Health);
    const Number *present = tw_read(batch, Health);

    for (size_t i = 0; i < batch->count; i++)
        run.observed += modification(number_of(batch->entities[i]), old[i].n, present[i].n);
    run.totals->observed += batch->count;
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

static void open_world(void)
{
    run.world =
        tw_world_new(TW_DESC(tw_world_desc, .log_level = TW_ERROR, .max_submission_iterations = 2));
    run.tw = tw_world_context(run.world);
    run.snapshot = NULL;
    run.now = (relations){.aim_policy = (tw_link_policy)draw(4)};
    run.now.bag_policy = (tw_link_policy)draw(4);
    for (part what = 0; what < PARTS; what++)
        tw_register_type(run.tw, parts[what],
                         (what == HEALTH ? TW_WATCHED : 0) | (what == BAG ? TW_BUFFER : 0) |
                             (draw(3) ? 0 : TW_SPARSE));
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
    agree(tw_world_start(run.world) == TW_OK);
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
    for (part what = 0; what < PARTS; what++) {
        it.now.has[what] = roll(3);
        if (it.now.has[what] && what != BAG)
            it.now.values[what] = draw_value(what, &values[what]);
        if (it.now.has[what])
            given[count++] = (tw_part){parts[what], what == BAG ? NULL : &values[what]};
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
    tw_add_type(run.tw, it->handle, parts[what], what == BAG ? NULL : &value, TW_HERE);
    it->commands[what] = GIVE;
}

static void change(void)
{
    const int who = draw_thing();
    const part what = (part)roll(PARTS);
    const int choice = roll(12);
    thing *it = who == NO_THING ? NULL : &run.now.things[who];

    if (!it || !it->is_alive)
        return;
    if (choice == 0) {
        tw_destroy(run.tw, it->handle);
        it->is_doomed = true;
    } else if (choice < 6 && it->commands[what] == NO_COMMAND) {
        (choice < 3 ? take : give)(it, what);
    } else if (it->now.has[what]) {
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
    const part what = (part)draw(PARTS);
    void (*const queue)(thing *, part) = draw(2) ? give : take;
    const bool is_alike = draw(2);

    submit();
    for (int who = draw(run.now.count + 1); who < run.now.count; who++) {
        thing *it = &run.now.things[who];
        thing *local = &run.now.things[FIRST_LOCAL + who % (MOST_THINGS - FIRST_LOCAL)];

        if (it->is_alive && (!is_alike || it->now.has[what] == (queue == take)))
            queue(it, what);
        run.is_local_turn = true;
        if (local->is_alive && local->commands[what] == NO_COMMAND && roll(3) == 0)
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

static int tree_size(int root)
{
    int size = 1;

    for (int who = root + 1; who < run.now.count; who++)
        size += run.now.things[who].parent == root ? tree_size(who) : 0;
    return size;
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
    if (root == NO_THING || !run.now.things[root].is_alive || first + tree_size(root) > FIRST_LOCAL)
        return;
    for (int who = 0; who < FIRST_LOCAL; who++)
        copies[who] = who;

    const tw_entity handle = tw_clone_tree(run.tw, handle_of(root));
    agree(tw_submit(run.tw) == TW_OK);
    note_copy(root, handle, run.now.things[root].parent, copies);
    for (thing *it = run.now.things + first; it < run.now.things + run.now.count; it++) {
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
    for (thing *it = run.now.things; it < run.now.things + run.now.count; it++)
        it->now.values[HEALTH] -= it->now.has[CELL] && it->now.values[HEALTH] == VALUES - 1;
    relations_compare(&run.now);
    for (int who = 0; who < MOST_THINGS; who++) {
        thing *it = &run.now.things[who];
        const bool is_shown = it->is_unseen && it->now.has[HEALTH];

        agree(is_shown == (run.modified >> who & 1));
        it->compared = it->now.values[HEALTH] += is_shown && it->now.values[HEALTH] == 0;
        it->is_unseen = false;
    }
    expect_submission();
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
    for (part what = AIM; what < PARTS; what++) {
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

static void compare_via(bool is_parent, bool is_negated, int seen_below)
{
    static const char *const texts[2][2] = {{"Health via Aim.who", "!Health via Aim.who"},
                                            {"Health via parent", "!Health via parent"}};
    tw_query *query = tw_query_new(run.tw, texts[is_parent][is_negated]);
    uint64_t matched = 0;

    for (const tw_batch *batch = tw_first(run.tw, query); batch; batch = tw_next(batch)) {
        const Number *health = is_negated ? NULL : tw_read_via(batch, Health);

        for (size_t i = 0; i < batch->count; i++) {
            const int who = number_of(batch->entities[i]);
            const int target = target_of(who, is_parent);

            matched ^= (uint64_t)1 << who;
            agree(!health ||
                  (target != NO_THING && health[i].n == run.now.things[target].now.values[HEALTH]));
            run.totals->reached += !is_negated;
        }
    }
    for (int who = 0; who < MOST_THINGS; who++) {
        const thing *it = &run.now.things[who];

        agree((matched >> who & 1) ==
              (who < seen_below && it->is_alive && it->is_submitted &&
               relations_reach(&run.now, target_of(who, is_parent)) != is_negated));
    }
    tw_query_free(run.tw, query);
}

static void survey(tw_context *tw TW_UNUSED, const tw_batch *batch TW_UNUSED)
{
    compare_via(draw(2), false, FIRST_LOCAL);
}

static void compare(void)
{
    for (int key = 0; run.is_cell_indexed && key < VALUES; key++)
        compare_lookup(CELL, key);
    for (int who = 0; who < MOST_THINGS; who++) {
        if (tw_is_null(handle_of(who)))
            continue;

        const holdings *now = &run.now.things[who].now;
        const Pointer *aim = tw_get(run.tw, handle_of(who), Aim);
        size_t count = 0;
        const Pointer *items = tw_buffer(run.tw, handle_of(who), Bag, &count);

        agree(tw_alive(run.tw, handle_of(who)) == run.now.things[who].is_alive);
        agree(aim ? now->has[AIM] && tw_same(aim->who, handle_of(now->values[AIM]))
                  : !now->has[AIM]);
        agree(count == (size_t)now->item_count);
        for (size_t i = 0; i < count; i++)
            agree(tw_same(items[i].who, handle_of(now->items[i])));
        run.totals->local_links += aim && who >= FIRST_LOCAL;
        compare_lookup(AIM, who);
        compare_lookup(BAG, who);
    }
    compare_via(false, draw(2), MOST_THINGS);
    compare_via(true, draw(2), MOST_THINGS);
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
    static void (*const actions[])(void) = {
        spawn,      spawn,   spawn,           spawn,   change,  change,       change,
        change,     change,  change,          change,  change,  change,       submit,
        step,       save,    restore,         compare, compare, change_alone, change_in_streak,
        clone_tree, compact, move_local_child};

    actions_reset(run.seed);
    run.has_locals = has_locals;
    run.local_random = (tw_random){run.seed};
    run.observed = run.history = 0;
    open_world();
    for (int turn = 0; turn < TURNS; turn++) {
        actions[draw(sizeof actions / sizeof *actions)]();
        act_on_locals();
    }
    step();
    compare();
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
