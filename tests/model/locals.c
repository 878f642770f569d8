#include "model/locals.h"
#include "model/actions.h"

#include <check.h>
#include <string.h>
#include <tickwell/embed.h>

enum { TURNS = 60, MOST_LOCALS = 160, MOST_ROWS = 256, KEPT_STEPS = 4, KINDS = 3 };
enum { WITH, WITHOUT, TWINS };

typedef struct {
    int32_t n;
} Number;
typedef struct {
    uint64_t digest;
} Told;

TW_TYPE_AS(Heat, Number, n);
TW_TYPE_AS(Charge, Number, n);
TW_TYPE_AS(Rank, Number, n);
TW_TYPE(Told, digest);

static const tw_type *const kinds[KINDS] = {TW_TYPE_OF(Heat), TW_TYPE_OF(Charge), TW_TYPE_OF(Rank)};

/* The reference. A value of zero stands for a missing component. */
typedef struct {
    tw_entity handle;
    tw_entity parent;
    bool alive;
    int32_t values[KINDS];
} local;

static struct {
    unsigned long seed;
    locals_tally *totals;
    tw_world *worlds[TWINS];
    tw_snapshot *snapshots[TWINS];
    local locals[MOST_LOCALS];
    int count;
} run;

static void agree_on(bool holds, const char *condition)
{
    if (!holds)
        ck_abort_msg("MODEL_SEED=%lu: %s", run.seed, condition);
}
#define agree(condition) agree_on(condition, #condition)

static tw_context *twin(int which)
{
    return tw_world_context(run.worlds[which]);
}

static void spawn_local(tw_context *tw, tw_entity parent)
{
    if (tw != twin(WITH) || run.count == MOST_LOCALS)
        return;

    const int kind = draw(KINDS);
    const Number value = {1 + draw(99)};
    const tw_entity handle =
        tw_spawn_parts(tw, (tw_part[]){tw_default(tw_local), {kinds[kind], &value}}, 2, NULL);
    tw_set_parent(tw, handle, parent);
    if (tw_run_mode(tw) == TW_MODE_RESIMULATION)
        return;
    run.locals[run.count] = (local){handle, parent, true, {0}};
    run.locals[run.count++].values[kind] = value.n;
}

static void change_local(tw_context *tw)
{
    local *it = &run.locals[run.count ? draw(run.count) : 0];
    const int kind = draw(KINDS);
    const int choice = draw(8);

    if (!run.count || !it->alive)
        return;
    if (choice == 0) {
        tw_destroy(tw, it->handle);
        it->alive = false;
    } else if (choice == 1) {
        tw_remove_type(tw, it->handle, kinds[kind], NULL);
        it->values[kind] = 0;
    } else if (choice == 2) {
        spawn_local(tw, it->handle);
    } else {
        it->values[kind] = 1 + draw(99);
        tw_add_type(tw, it->handle, kinds[kind], &(Number){it->values[kind]}, NULL);
    }
}

static void change_locals_in_frame(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    for (int left = tw == twin(WITH) && tw_run_mode(tw) == TW_MODE_RUN ? draw(4) : 0; left > 0;
         left--)
        change_local(tw);
}

/* One change that depends on `random` and on what the caller sees. */
static void change_simulation(tw_context *tw, tw_random *random, const char *query)
{
    tw_entity rows[MOST_ROWS];
    const size_t count = tw_find_all(tw, query, rows, MOST_ROWS);
    const tw_type *kind = kinds[tw_random_below(random, KINDS)];
    const Number value = {(int32_t)tw_random_below(random, 99)};
    const uint32_t choice = count ? tw_random_below(random, 8) : 0;

    agree(count <= MOST_ROWS);
    if (choice < 2) {
        tw_spawn_parts(tw, &(tw_part){kind, &value}, 1, NULL);
        return;
    }

    const tw_entity chosen = rows[tw_random_below(random, (uint32_t)count)];
    if (choice == 2)
        tw_destroy(tw, chosen);
    else if (choice == 3)
        tw_remove_type(tw, chosen, kind, NULL);
    else if (choice == 4)
        tw_set_type(tw, chosen, kind, &value);
    else if (choice == 5)
        tw_add_type(tw, chosen, kind, &value, NULL);
    else
        spawn_local(tw, chosen);
}

static void simulate(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    tw_random random = tw_random_stream(tw);

    for (int i = 0; i < 4; i++)
        change_simulation(tw, &random, "");
}

static void note(tw_context *tw, uint64_t number)
{
    Told *told = tw_edit(tw, tw_global(tw), Told);

    if (told)
        told->digest = told->digest * 1000003 + number;
}

static void note_batch(tw_context *tw, const tw_batch *batch)
{
    note(tw, batch->count << 32 | tw_entity_count(tw));
    for (size_t i = 0; i < batch->count; i++)
        note(tw, batch->entities[i].index);
}

static void note_submission(tw_context *tw, const tw_events *events TW_UNUSED)
{
    note(tw, 1);
}

static void open_twin(int which, const uint32_t flags[KINDS])
{
    run.worlds[which] = tw_world_new(TW_DESC(tw_world_desc, .flags = TW_STRICT, .seed = run.seed));
    run.snapshots[which] = NULL;

    tw_context *tw = twin(which);
    for (int kind = 0; kind < KINDS; kind++)
        tw_register_type(tw, kinds[kind], flags[kind]);
    tw_component_with(tw, Told, TW_SINGLETON);
    tw_system(tw, "simulate", TW_FIXED, NULL, simulate);
    tw_system(tw, "all", TW_FIXED, "Heat | Charge, ?Rank", note_batch);
    tw_system(tw, "changed", TW_FIXED, "changed Charge, !Heat", note_batch);
    tw_system(tw, "frame", TW_UPDATE, NULL, change_locals_in_frame);
    tw_observe(tw, TW_ADDED, "Rank", note_batch);
    tw_observe(tw, TW_REMOVED, "Heat, !Charge", note_batch);
    if (flags[0] & TW_WATCHED)
        tw_observe(tw, TW_MODIFIED, "Heat", note_batch);
    tw_subscribe(tw, TW_SUBMISSION_COMPLETED, note_submission);
    agree(tw_world_start(run.worlds[which]) == TW_OK && tw_keep_steps(tw, KEPT_STEPS) == TW_OK);
}

/* The turn's part that both worlds take. */
static void take_turn(int which, int choice, tw_random random)
{
    tw_context *tw = twin(which);

    if (choice < 4) {
        change_simulation(tw, &random, "!tw_local");
    } else if (choice < 8) {
        agree(tw_world_step(run.worlds[which]) == TW_OK);
    } else if (choice == 8) {
        if (!run.snapshots[which])
            run.snapshots[which] = tw_snapshot_new(tw);
        agree(tw_take_snapshot(tw, run.snapshots[which],
                               tw_random_below(&random, 2) ? TW_PORTABLE : 0) == TW_OK);
    } else if (choice == 9 && run.snapshots[which]) {
        agree(tw_restore_snapshot(tw, run.snapshots[which], 0) == TW_OK);
        run.totals->restores++;
    } else if (choice == 10 && tw_oldest_step(tw) < tw_step_number(tw)) {
        agree(tw_rewind(tw, tw_oldest_step(tw)) == TW_OK);
        run.totals->rewinds++;
    } else if (choice == 11) {
        agree(tw_compact(tw) == TW_OK);
    }
    agree(tw_submit(tw) == TW_OK);
}

static bool parent_lives(int child)
{
    const tw_entity parent = run.locals[child].parent;

    for (int who = 0; who < child; who++) {
        if (tw_same(run.locals[who].handle, parent))
            return run.locals[who].alive;
    }
    return tw_is_null(parent) || tw_alive(twin(WITHOUT), parent);
}

/* Oldest first, since a parent is older than its children. */
static void bury_orphans(void)
{
    for (int who = 0; who < run.count; who++) {
        const bool is_orphan = run.locals[who].alive && !parent_lives(who);

        run.totals->orphans += is_orphan;
        run.locals[who].alive &= !is_orphan;
    }
}

static void bury_before_frame(tw_context *tw, const tw_events *events TW_UNUSED)
{
    if (tw_run_mode(tw) == TW_MODE_RUN)
        bury_orphans();
}

static void compare_locals(void)
{
    tw_context *tw = twin(WITH);
    size_t holders[KINDS] = {0};

    for (const local *it = run.locals; it < run.locals + run.count; it++) {
        agree(tw_alive(tw, it->handle) == it->alive);
        agree(!it->alive || tw_same(tw_parent(tw, it->handle), it->parent));
        run.totals->compared += it->alive;
        for (int kind = 0; it->alive && kind < KINDS; kind++) {
            const Number *value = tw_get_type(tw, it->handle, kinds[kind]);

            agree((value ? value->n : 0) == it->values[kind]);
            holders[kind] += value != NULL;
        }
    }
    for (int kind = 0; kind < KINDS; kind++)
        agree(tw_find_all(tw, kinds[kind]->name, NULL, 0) ==
              holders[kind] + tw_find_all(twin(WITHOUT), kinds[kind]->name, NULL, 0));
}

/* A file has the handles, the order of rows and archetypes, and all that `changed` goes by. */
static void compare_twins(void)
{
    tw_snapshot *files[TWINS];
    const void *bytes[TWINS];
    size_t sizes[TWINS];

    for (int which = 0; which < TWINS; which++) {
        files[which] = tw_snapshot_new(twin(which));
        agree(tw_take_snapshot(twin(which), files[which], TW_PORTABLE) == TW_OK);
        bytes[which] = tw_snapshot_bytes(files[which], &sizes[which]);
    }
    agree(tw_checksum(twin(WITH)) == tw_checksum(twin(WITHOUT)));
    agree(sizes[WITH] == sizes[WITHOUT] && memcmp(bytes[WITH], bytes[WITHOUT], sizes[WITH]) == 0);
    for (int which = 0; which < TWINS; which++)
        tw_snapshot_free(twin(which), files[which]);
}

void run_locals_program(unsigned long seed, locals_tally *totals)
{
    uint32_t flags[KINDS];

    actions_reset(seed);
    run.seed = seed;
    run.totals = totals;
    run.count = 0;
    for (int kind = 0; kind < KINDS; kind++) {
        flags[kind] = draw(2) ? TW_SPARSE : 0;
        flags[kind] |= draw(2) ? TW_WATCHED : 0;
    }
    for (int which = 0; which < TWINS; which++)
        open_twin(which, flags);
    tw_subscribe(twin(WITH), TW_FIXED_UPDATE_COMPLETED, bury_before_frame);
    for (int turn = 0; turn < TURNS; turn++) {
        const int choice = draw(12);
        const tw_random random = {seed * TURNS + (unsigned)turn};

        /* These are still queued when the turn comes. */
        change_local(twin(WITH));
        if (draw(3) == 0)
            spawn_local(twin(WITH), tw_null());
        take_turn(WITHOUT, choice, random);
        take_turn(WITH, choice, random);
        bury_orphans();
        compare_locals();
        if (turn % 4 == 3)
            compare_twins();
    }
    for (int which = 0; which < TWINS; which++)
        tw_world_free(run.worlds[which]);
}
