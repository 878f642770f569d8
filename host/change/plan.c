/* Works out the net effect of the commands: each entity ends up in at most one move. */
#include "change/changes.h"

/* What a command does to a row, besides the number of a move and NO_MOVE. */
#define DROPPED (NO_MOVE - 1)
#define FAILED (NO_MOVE - 2)

/* After about STREAK changes of one move in a row, more are likely to follow. */
enum { AHEAD = 24, STREAK = 3 };

bool pass_meet_table(struct pass *pass, struct table *table)
{
    if (table->plan.pass == pass->number)
        return true;
    if (!array_push(&pass->tables, table))
        return false;
    table->plan =
        (struct table_plan){.pass = pass->number, .first_move = NO_MOVE, .whole_move = NO_MOVE};
    return true;
}

static uint64_t move_key(const struct move *move)
{
    return (uint64_t)move->from->slot << 40 | (uint64_t)move->wanted->number << 8 | move->cause;
}

/* The first move from a table is found through the table, so a small pass needs no hashing. */
static uint32_t find_move(struct pass *pass, const struct move *model)
{
    struct table_plan *plan = &model->from->plan;
    const uint32_t fresh = (uint32_t)pass->moves.count;

    if (!array_reserve_more(&pass->moves, 1))
        return FAILED;

    struct move *moves = pass->moves.items;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): room was just reserved */
    moves[fresh] = *model;
    moves[fresh].next_from_table = NO_MOVE;
    if (plan->first_move == NO_MOVE) {
        plan->first_move = fresh;
    } else if (move_key(&moves[plan->first_move]) == move_key(model)) {
        return plan->first_move;
    } else {
        struct map_entry *entry = map_insert(&pass->move_index, move_key(model));
        if (!entry)
            return FAILED;
        if (entry->number)
            return (uint32_t)entry->number;
        entry->number = fresh;
        moves[fresh].next_from_table = moves[plan->first_move].next_from_table;
        moves[plan->first_move].next_from_table = fresh;
    }
    pass->moves.count++;
    return fresh;
}

static void forget_move_keys(struct pass *pass)
{
    for (size_t i = 0; pass->move_index.count && i < pass->moves.count; i++)
        map_erase(&pass->move_index, map_find(&pass->move_index, move_key(&pass->moves.items[i])));
}

/* The move that a run's command leads to, for a row of `from` whose move so far is `present`. */
static uint32_t next_move(struct changes *changes, const struct run *run, struct table *from,
                          uint32_t present, struct error *error)
{
    struct pass *pass = &changes->pass;
    const struct move *so_far = present == NO_MOVE ? NULL : &pass->moves.items[present];
    struct move next = {
        .from = from,
        .wanted = so_far ? so_far->wanted : from->archetype,
        .cause = so_far ? so_far->cause : TW_CAUSE_CHANGE,
        .given = !so_far && run->has_values ? run->type : NULL,
        .whole = run_is_whole(run),
        .author = run->author,
    };

    if (!from->slot ||
        (from->is_tombstone && (run->operation != OP_REMOVE || !(run->type->flags & TW_CLEANUP))))
        return DROPPED;
    if (run->operation == OP_DESTROY) {
        next.cause = run->cause;
    } else {
        const bool add = run->operation == OP_ADD;
        if (archetype_has(next.wanted, run->type) == add)
            return present;
        next.wanted = archetypes_follow(&changes->store->archetypes, next.wanted, run->type,
                                        add ? EDGE_ADD : EDGE_REMOVE, error);
        if (!next.wanted)
            return FAILED;
    }

    const uint32_t index = find_move(pass, &next);
    if (index == FAILED)
        error_no_memory(error);
    else if (pass->moves.items[index].given != next.given)
        pass->moves.items[index].given = NULL;
    return index;
}

static void note_conflict(struct pass *pass, struct type *type)
{
    type->conflicted = pass->number;
    pass->conflicted = true;
}

/* A further command for an entity that already has a change. */
static bool plan_again(struct changes *changes, struct run *run, tw_entity *entity, uint32_t change,
                       struct error *error)
{
    struct pass *pass = &changes->pass;
    const uint32_t present = pass->move_of.items[change];
    const uint32_t next = next_move(changes, run, pass->moves.items[present].from, present, error);

    if (next == FAILED)
        return false;
    if (next == DROPPED) {
        run_drop(run, entity);
    } else if (next != present) {
        pass->moves.items[present].count--;
        pass->moves.items[next].count++;
        pass->move_of.items[change] = next;
        pass->repeats = true;
        /* This may undo a remove, which must still cancel the values given before it. */
        if (run->operation == OP_ADD && !run->has_values && run->type->value_size)
            note_conflict(pass, run->type);
    }
    return true;
}

/* Decides, once per run and table, what the run does to rows that have no change yet. */
static NEVER_INLINE bool plan_table(struct changes *changes, const struct run *run,
                                    struct table *table, struct error *error)
{
    if (!pass_meet_table(&changes->pass, table)) {
        error_no_memory(error);
        return false;
    }
    table->plan.run = changes->pass.run_serial;
    table->plan.run_move = next_move(changes, run, table, NO_MOVE, error);
    return table->plan.run_move != FAILED;
}

/* Gives changes to the first handles, for as long as they are in the table in `slot` and have none
 * yet; returns how many. This is where a large pass spends its planning. */
static size_t plan_streak(const struct entities *known, const tw_entity *handles, size_t count,
                          uint32_t slot, uint32_t *rows, uint32_t first_change,
                          entity_record kept_bits)
{
    enum { FLAG_SHIFT = SLOT_SHIFT - 1 };
    entity_record *const records = known->records.items;
    const size_t limit = known->records.count;
    const size_t last_ahead = count > AHEAD ? count - AHEAD : 0;
    const entity_record wanted = (entity_record)slot << 1;
    size_t i = 0;

    for (; i < count && handles[i].index < limit; i++) {
        entity_record *record = &records[handles[i].index];
        const uint32_t row = record_row(*record);

        if (i < last_ahead)
            __builtin_prefetch(&records[handles[i + AHEAD].index], 1);
        if (*record >> FLAG_SHIFT !=
            ((entity_record)handles[i].generation << (GENERATION_SHIFT - FLAG_SHIFT) | wanted))
            break;
        *record = (*record + RECORD_CHANGING + first_change + i - row) & kept_bits;
        rows[i] = row;
    }
    return i;
}

static bool plan_entities(struct changes *changes, struct run *run, struct error *error)
{
    struct pass *pass = &changes->pass;
    struct store *store = changes->store;
    const struct entities known = store->entities;
    tw_entity *const handles = changes->commands->entities.items + run->first;
    tw_entity *const entities = pass->entities.items;
    uint32_t *const rows = pass->rows.items;
    uint32_t *const move_of = pass->move_of.items;
    const uint64_t serial = ++pass->run_serial;
    const entity_record kept_bits = pass->clears_records ? 0 : UINT64_MAX;
    const size_t count = run->count;
    uint32_t change = run->first_change = (uint32_t)pass->entities.count;
    bool planned = true;

    for (size_t i = 0; planned && i < count; i++) {
        if (i + AHEAD < count && handles[i + AHEAD].index < known.records.count)
            __builtin_prefetch(&known.records.items[handles[i + AHEAD].index], 1);

        const tw_entity entity = handles[i];
        const entity_record record = entities_find(&known, entity);
        struct table *table = store_table_of(store, record);
        if (UNLIKELY(record & RECORD_CHANGING)) {
            planned = plan_again(changes, run, &handles[i], record_row(record), error);
            continue;
        }
        if (UNLIKELY(table->plan.run != serial) && !plan_table(changes, run, table, error)) {
            planned = false;
            break;
        }

        const uint32_t move = table->plan.run_move;
        if (LIKELY(move < FAILED)) {
            *entities_record(&known, entity.index) =
                ((record & ~RECORD_ROW) | RECORD_CHANGING | change) & kept_bits;
            entities[change] = entity;
            rows[change] = record_row(record);
            move_of[change++] = move;
            pass->moves.items[move].count++;
            if (change - run->first_change < STREAK || move_of[change - 2] != move ||
                move_of[change - STREAK] != move)
                continue;

            const uint32_t more =
                (uint32_t)plan_streak(&known, handles + i + 1, count - i - 1, table->slot,
                                      rows + change, change, kept_bits);
            memory_copy_column(entities + change, handles + i + 1, more * sizeof *entities);
            values_fill((char *)(move_of + change), sizeof move, more, &move);
            pass->moves.items[move].count += more;
            change += more;
            i += more;
        } else if (move == DROPPED) {
            run_drop(run, &handles[i]);
        }
    }
    run->in_order = count && change - run->first_change == count &&
                    move_of[run->first_change] == move_of[change - 1];
    pass->entities.count = pass->rows.count = pass->move_of.count = change;
    return planned;
}

static bool plan_whole(struct changes *changes, struct run *run, struct error *error)
{
    struct table *table = run->table;
    const uint32_t present = table->plan.whole_move;
    const uint32_t next = next_move(changes, run, table, present, error);

    if (next == DROPPED) {
        run->dropped = run->count;
        run->first_dropped = table->entities[0];
    } else if (next != FAILED && next != present) {
        if (present != NO_MOVE)
            changes->pass.moves.items[present].count = 0;
        changes->pass.moves.items[next].count = table->count;
        table->plan.whole_move = next;
    }
    return next != FAILED;
}

static bool plan_run(struct changes *changes, struct run *run, struct error *error)
{
    if (run_is_sparse(run))
        return true;
    run->dropped = 0;
    run->in_order = false;
    if (run->operation == OP_SPAWN) {
        struct table_plan *plan = &run->table->staging->plan;
        plan->spawner = plan->spawner ? plan->spawner : run->author;
        return true;
    }
    if (run->operation == OP_PARENT)
        return true;
    if (run->has_values && type_owns_values(run->type))
        note_conflict(&changes->pass, run->type);
    return run_is_whole(run) ? plan_whole(changes, run, error) : plan_entities(changes, run, error);
}

static bool only_destroys_and_spawns(const struct commands *commands)
{
    for (size_t r = 0; r < commands->runs.count; r++) {
        const enum operation operation = commands->runs.items[r].operation;
        if (operation == OP_ADD || operation == OP_REMOVE)
            return false;
    }
    return true;
}

static bool start(struct changes *changes)
{
    struct pass *pass = &changes->pass;

    pass->clears_records = only_destroys_and_spawns(changes->commands);
    for (size_t r = 0; changes->is_local && r < changes->commands->runs.count; r++)
        changes->commands->runs.items[r].is_local = true;
    for (size_t i = 0; i < changes->staged.count; i++) {
        struct table *home = changes->staged.items[i];
        if (!store_join_staging(changes->store, home) || !pass_meet_table(pass, home->staging))
            return false;
    }
    if (!pass_expand_tables(changes))
        return false;

    /* Filling holes writes one past the rows that it lists. */
    const size_t most =
        smaller(changes->commands->entities.count,
                changes->is_local ? MAX_ENTITIES : changes->store->entities.records.count) +
        1;
    return array_reserve(&pass->entities, most) && array_reserve(&pass->rows, most) &&
           array_reserve(&pass->move_of, most) && array_reserve(&pass->spare_rows, most);
}

/* Sets where a move ends, and counts its rows out of one table and into the other. */
static tw_status finish_move(struct changes *changes, struct move *move, struct error *error)
{
    struct store *store = changes->store;
    const bool dies = cause_is_death(move->cause);

    if (!(dies || move->from->is_tombstone) ||
        (archetype_has_cleanup(move->wanted) && !move->from->is_ghost)) {
        tw_archetype *end = dies ? archetypes_follow(&store->archetypes, move->wanted,
                                                     store->destroyed, EDGE_DESTROY, error)
                                 : move->wanted;

        move->to = end ? store_table_for(store, end, error) : NULL;
        if (!move->to)
            return error->status;
    }
    if (!dies && move_is_spawn(move))
        move->cause = TW_CAUSE_SPAWN;
    if (!move_is_real(move))
        return TW_OK;
    move->from->plan.leaving += move->count;
    if (move->to) {
        if (!pass_meet_table(&changes->pass, move->to))
            return error_no_memory(error);
        move->first_row = move->to->plan.arriving;
        move->to->plan.arriving += move->count;
    }
    return TW_OK;
}

static bool add_plain_spawns(struct changes *changes)
{
    struct pass *pass = &changes->pass;

    for (size_t i = 0; i < changes->staged.count; i++) {
        struct table *home = changes->staged.items[i];
        struct table *staging = home->staging;
        const struct move move = {.from = staging,
                                  .wanted = home->archetype,
                                  .to = home,
                                  .cause = TW_CAUSE_SPAWN,
                                  .count = staging->count - staging->plan.leaving,
                                  .whole = true,
                                  .author = staging->plan.spawner};

        if (move.count && (!pass_meet_table(pass, home) || !array_push(&pass->moves, move)))
            return false;
    }
    return true;
}

static bool in_order_of_move(const struct pass *pass)
{
    bool descends = false;

    for (size_t i = 1; pass->moves.count > 1 && i < pass->move_of.count; i++)
        descends |= pass->move_of.items[i] < pass->move_of.items[i - 1];
    return !descends;
}

static tw_status check_archetype_limit(const struct changes *changes, struct error *error)
{
    const struct pass *pass = &changes->pass;
    size_t filled = changes->store->filled;

    if (LIKELY(filled + pass->tables.count <= MAX_TABLES))
        return TW_OK;
    for (size_t i = 0; i < pass->tables.count; i++) {
        const struct table *table = pass->tables.items[i];
        const struct table *staging = table->staging;
        const bool gets_spawns =
            staging && staging->count && staging->count > staging->plan.leaving;

        if (table->home == table) {
            filled += table->count + table->plan.arriving > table->plan.leaving || gets_spawns;
            filled -= table->count > 0;
        }
    }
    return filled <= MAX_TABLES
               ? TW_OK
               : error_set(error, TW_FAILED, "a world has at most %d archetypes", MAX_TABLES);
}

tw_status pass_plan(struct changes *changes, struct error *error)
{
    struct pass *pass = &changes->pass;
    bool planned = true;
    uint32_t first = 0;

    INVARIANT(changes->submitting && !changes->commands->tray->request);
    if (!start(changes))
        return error_no_memory(error);
    for (size_t r = 0; planned && r < changes->commands->runs.count; r++) {
        struct run *run = &changes->commands->runs.items[r];

        planned = plan_run(changes, run, error);
        if (!planned)
            error_blame(error, run->author);
    }
    forget_move_keys(pass);
    if (!planned)
        return error->status;
    pass->interleaved = !in_order_of_move(pass);
    for (size_t i = 0; i < pass->moves.count; i++) {
        struct move *move = &pass->moves.items[i];

        move->first = first;
        first += move->whole ? 0 : move->count;
        if (move->count && finish_move(changes, move, error))
            return error->status;
    }
    return add_plain_spawns(changes) ? check_archetype_limit(changes, error)
                                     : error_no_memory(error);
}

void pass_abandon(struct changes *changes)
{
    struct pass *pass = &changes->pass;

    for (size_t i = 0; i < pass->entities.count; i++) {
        const tw_entity entity = pass->entities.items[i];
        const struct table *from = pass->moves.items[pass->move_of.items[i]].from;
        entity_record *record = entities_record(&changes->store->entities, entity.index);
        const entity_record doomed = pass->clears_records ? RECORD_DOOMED : *record & RECORD_DOOMED;

        *record = record_make(entity, from->slot, pass->rows.items[i]) | doomed;
    }
    pass->entities.count = 0;
}

void pass_free(struct pass *pass)
{
    array_free(&pass->moves);
    array_free(&pass->tables);
    array_free(&pass->entities);
    array_free(&pass->rows);
    array_free(&pass->move_of);
    array_free(&pass->spare_entities);
    array_free(&pass->spare_rows);
    array_free(&pass->marks);
    array_free(&pass->old_values);
    array_free(&pass->deliveries);
    map_free(&pass->move_index);
    map_free(&pass->settled);
    map_free(&pass->words);
}
