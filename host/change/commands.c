#include "change/commands.h"

/* Enough to fetch many records at once, and few enough to search for an earlier request. */
enum { MOST_PENDING_DESTROYS = 48 };

void commands_open(struct commands *commands, size_t request, const tw_type *type, const char *site,
                   uint64_t callback)
{
    struct run *run = &array_last(&commands->runs);
    const size_t size = run_value_size(run);
    tw_tray_ *tray = commands->tray;

    INVARIANT(!tray->request);
    tray->request = request;
    tray->type = type;
    tray->site = site;
    tray->callback = callback;
    tray->count = &run->count;
    tray->first = run->count;
    tray->room = commands->entities.capacity - commands->entities.count;
    tray->entities = commands->entities.items + commands->entities.count;
    if (request == TW_DESTROY_)
        tray->room = smaller(tray->room, MOST_PENDING_DESTROYS);
    if (size) {
        tray->room =
            smaller(tray->room, (commands->values.capacity - commands->values.count) / size);
        tray->values = commands->values.items + commands->values.count;
    }
}

void commands_close_tray(struct commands *commands)
{
    tw_tray_ *tray = commands->tray;

    if (tray->request < TW_SPAWN_) {
        struct run *run = &array_last(&commands->runs);
        size_t added = run->count - tray->first;

        if (store_has_locals(commands->store))
            handles_null_local(tray->entities, added);
        if (tray->request == TW_DESTROY_) {
            added = store_doom_all(commands->store, tray->entities, added, tray->entities);
            run->count = tray->first + added;
        }
        commands->entities.count += added;
        commands->values.count += added * run_value_size(run);
    }
    tray->request = TW_NO_REQUEST_;
}

bool commands_last_destroy_is_first(const struct commands *commands)
{
    const tw_tray_ *tray = commands->tray;
    const size_t earlier = *tray->count - tray->first - 1;
    const tw_entity entity = tray->entities[earlier];
    uint32_t same_index = 0;

    if (index_is_local(entity.index) || !store_can_doom(commands->store, entity))
        return false;
    for (size_t i = 0; i < earlier; i++)
        same_index |= tray->entities[i].index == entity.index;
    for (size_t i = 0; UNLIKELY(same_index) && i < earlier; i++) {
        if (tw_same(tray->entities[i], entity))
            return false;
    }
    return true;
}

static bool goes_on(const struct commands *commands, const struct run *last, const struct run *next)
{
    if (last->sealed || run_is_whole(last) || last->operation != next->operation ||
        last->type != next->type || last->table != next->table || last->author != next->author ||
        last->site != next->site || last->has_values != next->has_values ||
        last->cause != next->cause || last->switching != next->switching)
        return false;
    if (last->operation == OP_SPAWN)
        return true;
    return last->first + last->count == commands->entities.count &&
           last->values + last->count * run_value_size(last) == commands->values.count;
}

/* For a new run. Release and copy hooks see values where they lie. */
static size_t start_of_values(const struct commands *commands, const struct run *run)
{
    const size_t alignment =
        run->has_values && run->type ? larger(run->type->layout.alignment, 1) : 1;

    return (commands->values.count + alignment - 1) & ~(alignment - 1);
}

bool commands_begin(struct commands *commands, const struct run *model)
{
    INVARIANT(!commands->tray->request);
    if (commands->runs.count && goes_on(commands, &array_last(&commands->runs), model))
        return true;

    const size_t start = start_of_values(commands, model);
    if (!array_reserve(&commands->values, start) || !array_push(&commands->runs, *model))
        return false;
    commands->values.count = start;

    struct run *run = &array_last(&commands->runs);
    if (run->operation != OP_SPAWN)
        run->first = commands->entities.count;
    run->count = 0;
    run->values = commands->values.count;
    return true;
}

bool commands_append(struct commands *commands, const tw_entity *entities, size_t count,
                     const void *values, size_t stride)
{
    struct run *run = &array_last(&commands->runs);
    const size_t size = run_value_size(run);

    INVARIANT(!commands->tray->request);
    if (!array_reserve_more(&commands->values, count * size) ||
        !array_append(&commands->entities, entities, count))
        return false;
    if (size && count) {
        char *to = commands->values.items + commands->values.count;

        if (stride)
            memcpy(to, values, count * size);
        else
            values_fill(to, size, count, values);
        commands->values.count += count * size;
    }
    run->count += count;
    return true;
}

bool commands_queue_draft(struct commands *commands, tw_entity entity, const void *value)
{
    struct run *run = &commands->runs.items[commands->runs.count];
    const size_t size = run_value_size(run);
    const bool is_new = !commands->runs.count || !goes_on(commands, run - 1, run);
    const size_t start = is_new ? start_of_values(commands, run) : commands->values.count;

    INVARIANT(!commands->tray->request);
    if (!array_reserve(&commands->values, start + size) || !array_push(&commands->entities, entity))
        return false;
    commands->values.count = start + size;
    if (is_new) {
        run->first = commands->entities.count - 1;
        run->values = start;
        run->count = 1;
        commands->runs.count++;
    } else {
        run[-1].count++;
    }
    if (size)
        memory_copy_value(commands->values.items + start, value, size);
    return true;
}

void commands_free(struct commands *commands)
{
    commands_clear(commands);
    array_free(&commands->runs);
    array_free(&commands->entities);
    array_free(&commands->values);
    map_free(&commands->last_words);
}
