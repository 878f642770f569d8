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
    int who = run.now.count - 1;

    while (who != NO_THING && !tw_same(handle_of(who), handle))
        who--;
    return who;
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
                         TW_WATCHED | (what == BAG ? TW_BUFFER : 0) | (draw(3) ? 0 : TW_SPARSE));
    tw_index(run.tw, Cell, n);
    tw_link(run.tw, Aim, who, run.now.aim_policy);
    tw_link(run.tw, Bag, who, run.now.bag_policy);
    tw_observe(run.tw, TW_MODIFIED, "Health", observe);
    tw_register_system(run.tw,
                       TW_DESC(tw_system_desc, .name = "wound", .query = "mut Health, Cell",
                               .run = wound, .flags = draw(2) ? TW_PARALLEL : 0, .job_rows = 2));
    tw_system(run.tw, "heal", TW_FIXED, "mut modified Health", heal);
    agree(tw_world_start(run.world) == TW_OK);
}

/* Any, the dead too; or none. */
static int draw_thing(void)
{
    return draw(run.now.count + 1) - 1;
}

typedef union {
    Number number;
    Pointer pointer;
} any_value;

static int draw_value(part what, any_value *value)
{
    const int drawn = what < AIM ? draw(VALUES) : draw_thing();

    if (what < AIM)
        value->number.n = drawn;
    else
        value->pointer.who = handle_of(drawn);
    return drawn;
}

static void spawn(void)
{
    thing it = {.is_alive = true, .parent = draw(3) ? NO_THING : draw_thing()};
    any_value values[PARTS];
    tw_part given[PARTS];
    size_t count = 0;

    if (run.now.count == MOST_THINGS)
        return;
    for (part what = 0; what < PARTS; what++) {
        it.now.has[what] = draw(3);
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
    run.now.things[run.now.count++] = it;
}

static void write_to(thing *it, part what)
{
    any_value value;
    const int drawn = draw_value(what, &value);

    if (what != BAG) {
        tw_set_type(run.tw, it->handle, parts[what], &value);
        it->now.values[what] = drawn;
    } else if (it->now.item_count < BAG_SIZE && draw(4)) {
        tw_append(run.tw, it->handle, Bag, &value.pointer);
        it->now.items[it->now.item_count++] = drawn;
    } else {
        it->now.item_count /= 2;
        tw_resize_buffer(run.tw, it->handle, Bag, (size_t)it->now.item_count);
    }
}

static void change(void)
{
    const int who = draw_thing();
    const part what = (part)draw(PARTS);
    const int choice = draw(12);
    thing *it = who == NO_THING ? NULL : &run.now.things[who];
    any_value value;

    if (!it || !it->is_alive)
        return;
    if (choice == 0) {
        tw_destroy(run.tw, it->handle);
        it->is_doomed = true;
    } else if (choice < 3 && it->commands[what] == NO_COMMAND) {
        tw_remove_type(run.tw, it->handle, parts[what], TW_HERE);
        it->commands[what] = TAKE;
    } else if (choice < 6 && it->commands[what] == NO_COMMAND) {
        it->given[what] = draw_value(what, &value);
        tw_add_type(run.tw, it->handle, parts[what], what == BAG ? NULL : &value, TW_HERE);
        it->commands[what] = GIVE;
    } else if (it->now.has[what]) {
        write_to(it, what);
    }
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

static void step(void)
{
    submit();
    run.modified = 0;
    agree(tw_world_step(run.world) == TW_OK);
    for (thing *it = run.now.things; it < run.now.things + run.now.count; it++)
        it->now.values[HEALTH] -= it->now.has[CELL] && it->now.values[HEALTH] == VALUES - 1;
    relations_compare(&run.now);
    for (int who = 0; who < run.now.count; who++) {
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
}

static void restore(void)
{
    if (!run.snapshot)
        return;
    agree(tw_restore_snapshot(run.tw, run.snapshot, 0) == TW_OK);
    run.now = run.saved;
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

static void compare_via(bool is_parent, bool is_negated)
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
    for (int who = 0; who < run.now.count; who++) {
        const thing *it = &run.now.things[who];

        agree((matched >> who & 1) ==
              (it->is_alive && it->is_submitted &&
               relations_reach(&run.now, target_of(who, is_parent)) != is_negated));
    }
    tw_query_free(run.tw, query);
}

static void compare(void)
{
    for (int key = 0; key < VALUES; key++)
        compare_lookup(CELL, key);
    for (int who = 0; who < run.now.count; who++) {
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
        compare_lookup(AIM, who);
        compare_lookup(BAG, who);
    }
    compare_via(false, draw(2));
    compare_via(true, draw(2));
}

void run_relations_program(unsigned long seed, relations_tally *totals)
{
    static void (*const actions[])(void) = {spawn,  spawn,  spawn,   change,  change, change,
                                            change, change, change,  change,  change, submit,
                                            step,   save,   restore, compare, compare};

    actions_reset(seed);
    run.seed = seed;
    run.totals = totals;
    run.observed = 0;
    open_world();
    for (int turn = 0; turn < TURNS; turn++)
        actions[draw(sizeof actions / sizeof *actions)]();
    step();
    compare();
    tw_world_free(run.world);
}
