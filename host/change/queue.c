/* Queueing the commands that act on the store at once, spawns and destroys, and taking them back.
 */
#include "change/changes.h"

#include "base/text.h"
#include "store/query.h"

const char *changes_copy_site(struct changes *changes, const char *site)
{
    if (calls_out_of_memory(changes->calls))
        return NULL;

    const char *copy = text_intern(&changes->authors->texts, site);
    struct map_entry *entry = copy ? map_insert(&changes->sites, (uintptr_t)site) : NULL;
    if (entry)
        entry->pointer = map_get_text(&changes->authors->texts, copy);
    return copy;
}

void changes_forget_sites(struct changes *changes)
{
    map_clear(&changes->sites);
}

static size_t staged_count(const struct table *home)
{
    size_t count = 0;

    for (const struct table *staging = home->staging; staging; staging = staging->earlier_staging)
        count += staging->count;
    return count;
}

static struct table *spawn(struct changes *changes, struct table *archetype, size_t count,
                           const char *site, uint32_t *first_row)
{
    const struct run model = {
        .operation = OP_SPAWN,
        .table = archetype,
        .author = changes->calls->frame->author,
        .site = changes_site(changes, site),
        .first = staged_count(archetype),
    };
    struct error error;

    struct commands *commands = changes_commands(changes);
    struct table *staging = store_staging(changes->store, archetype, count, &error);
    if (!staging) {
        calls_blame(changes->calls, error.status, "tw_spawn", "%s", error.message);
        return NULL;
    }
    *first_row = staging->count;
    if (!count)
        return staging;

    const bool has_room =
        array_reserve_more(&changes->staged, 1) && array_reserve_more(&commands->runs, 1);
    const tw_status status =
        has_room ? (archetype->is_local ? entities_issue_local : entities_issue)(
                       &changes->store->entities, staging->entities + staging->count, count,
                       staging->slot, staging->count)
                 : TW_NO_MEMORY;
    if (status) {
        if (status == TW_NO_MEMORY)
            calls_no_memory(changes->calls, "tw_spawn");
        else
            calls_blame(changes->calls, status, "tw_spawn", "a world has at most %u entities",
                        MAX_ENTITIES);
        return NULL;
    }
    (void)commands_begin(commands, &model); /* has room */
    array_last(&commands->runs).count += count;
    if (!model.first)
        array_put(&changes->staged, archetype);
    staging->count += (uint32_t)count;
    return staging;
}

struct table *changes_spawn(struct changes *changes, struct table *archetype, size_t count,
                            const char *site, uint32_t *first_row)
{
    const bool was_local = changes_select(changes, archetype->is_local);
    struct table *staging = spawn(changes, archetype, count, site, first_row);

    changes_select(changes, was_local);
    return staging;
}

static size_t destroy(struct changes *changes, const tw_entity *entities, size_t count,
                      tw_cause cause, const char *site)
{
    struct commands *commands = changes_commands(changes);
    const struct run model = {.operation = OP_DESTROY,
                              .cause = cause,
                              .author = changes->calls->frame->author,
                              .site = changes_site(changes, site)};

    if (!array_reserve_more(&commands->entities, count) || !commands_begin(commands, &model)) {
        calls_no_memory(changes->calls, "tw_destroy");
        return 0;
    }

    const size_t queued = store_doom_all(changes->store, entities, count,
                                         commands->entities.items + commands->entities.count);
    commands->entities.count += queued;
    array_last(&commands->runs).count += queued;
    if (!array_last(&commands->runs).count)
        commands->runs.count--;
    return queued;
}

size_t changes_destroy(struct changes *changes, const tw_entity *entities, size_t count,
                       tw_cause cause, const char *site)
{
    const bool was_local = changes->is_local;
    size_t queued = 0;

    for (size_t first = 0, alike = 0; first < count; first += alike) {
        alike = store_count_alike(changes->store, entities + first, count - first);
        changes_select(changes, store_knows_as_local(changes->store, entities[first]));
        queued += destroy(changes, entities + first, alike, cause, site);
    }
    changes_select(changes, was_local);
    return queued;
}

static void destroy_staged(struct changes *changes, bool local, tw_cause cause)
{
    const bool was_local = changes_select(changes, local);

    for (size_t i = 0; i < changes->staged.count; i++) {
        struct table *home = changes->staged.items[i];

        /* Joined, their order does not depend on how the staging tables grew. */
        if (!store_join_staging(changes_store(changes), home))
            calls_no_memory(changes->calls, "tw_destroy");
        for (const struct table *staging = home->staging; staging;
             staging = staging->earlier_staging)
            changes_destroy(changes, staging->entities, staging->count, cause, NULL);
    }
    changes_select(changes, was_local);
}

void changes_destroy_everything(struct changes *changes, tw_cause cause)
{
    struct error error;
    const char *terms = types_find(&changes->store->types, "tw_ghost") ? "?tw_ghost" : "";
    tw_query *everything =
        query_new(changes->store, terms, QUERY_SYSTEM, changes->calls->frame->author, &error);

    if (!everything || query_resolve(everything, &error))
        calls_no_memory(changes->calls, "tw_destroy");
    for (size_t i = 0; everything && i < everything->tables.count; i++) {
        const struct table *table = everything->tables.items[i];
        changes_destroy(changes, table->entities, table->count, cause, NULL);
    }
    query_free(everything);
    destroy_staged(changes, false, cause);
    destroy_staged(changes, true, cause);
}

struct changes_mark changes_mark(struct changes *changes)
{
    struct commands *commands = changes_commands(changes);

    if (commands->runs.count)
        array_last(&commands->runs).sealed = true;
    if (changes->parked.commands.runs.count)
        array_last(&changes->parked.commands.runs).sealed = true;
    return (struct changes_mark){commands->runs.count, changes->parked.commands.runs.count};
}

static tw_entity staged_entity(const struct table *home, size_t row)
{
    const struct table *staging = home->staging;
    size_t first = staged_count(home) - staging->count;

    for (; row < first; first -= staging->count)
        staging = staging->earlier_staging;
    return staging->entities[row - first];
}

bool changes_spawned_since(const struct changes *changes, struct changes_mark mark,
                           entity_array *spawned)
{
    for (size_t r = mark.runs; r < changes->commands->runs.count; r++) {
        const struct run *run = &changes->commands->runs.items[r];

        for (size_t i = 0; run->operation == OP_SPAWN && i < run->count; i++) {
            if (!array_push(spawned, staged_entity(run->table, run->first + i)))
                return false;
        }
    }
    return true;
}

static void unspawn_last(struct changes *changes, struct table *home)
{
    struct store *store = changes->store;

    while (!home->staging->count)
        store_drop_staging(store, home);

    struct table *staging = home->staging;
    const uint32_t row = staging->count - 1;
    const tw_entity entity = staging->entities[row];
    for (const struct column *column = staging->columns;
         column < staging->columns + staging->column_count; column++) {
        if (!column->is_switch && type_owns_values(column->type))
            type_release_value(column->type, column_at(column, row), changes->calls);
    }
    sparse_unspawn(changes, entity);
    staging->count--;
    side_tables_forget(store, &entity, 1);
    if (home->is_local || array_reserve_more(&store->entities.free, 1))
        entities_release(&store->entities, &entity, 1);
    else
        store->entities.records.items[entity.index] = 0; /* retired instead */
}

static void take_back(struct changes *changes, const struct run *run)
{
    const struct commands *commands = changes->commands;

    for (size_t i = 0; !run_is_whole(run) && i < run->count; i++) {
        if (run->operation == OP_SPAWN)
            unspawn_last(changes, run->table);
        else if (run->operation == OP_DESTROY)
            *entities_record(&changes->store->entities,
                             commands->entities.items[run->first + i].index) &= ~RECORD_DOOMED;
        else if (run->operation == OP_ADD && run->has_values)
            type_release_value(run->type,
                               commands->values.items + run->values + i * run->type->value_size,
                               changes->calls);
    }
}

static void roll_back(struct changes *changes, size_t runs)
{
    struct commands *commands = changes_commands(changes);

    for (; commands->runs.count > runs; commands->runs.count--)
        take_back(changes, &array_last(&commands->runs));
    commands_forget_last_words(commands);
    while (changes->staged.count && !staged_count(array_last(&changes->staged)))
        changes->staged.count--;
    if (!commands->runs.count)
        commands_clear(commands);
}

void changes_roll_back(struct changes *changes, struct changes_mark mark)
{
    roll_back(changes, mark.runs);
    if (changes->parked.commands.runs.count > mark.parked_runs) {
        changes_exchange_queues(changes);
        roll_back(changes, mark.parked_runs);
        changes_exchange_queues(changes);
    }
}
