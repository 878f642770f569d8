#include "change/hooks.h"

/* One component of one entity, and what the commands so far have made of it. */
struct holding {
    tw_entity entity;
    const struct type *type;
    const struct column *column; /* before the pass; null if it had none */
    uint32_t row;
    const struct hook_call *latest; /* null if no command has changed it */
};

static struct holding holding_of(const struct changes *changes, tw_entity entity,
                                 const struct type *type)
{
    const struct hook_calls *calls = &changes->hook_calls;
    const struct cell cell = store_find(changes->store, entity, type);
    const struct map_entry *latest = map_find(&calls->latest, word_key(entity, type));

    return (struct holding){entity, type, cell.column, cell.row,
                            latest ? &calls->list.items[latest->number - 1] : NULL};
}

static bool is_held(const struct holding *holding)
{
    return holding->latest ? holding->latest->operation == OP_ADD : holding->column != NULL;
}

/* Copies `given`, or else what an add without a value leaves: the old value or the defaults. */
static bool keep_value(struct hook_calls *calls, const struct holding *holding, const void *given,
                       size_t *start)
{
    const struct type *type = holding->type;

    *start = round_up(calls->values.count, larger(type->layout.alignment, 1));
    if (!type->value_size)
        return true;
    if (!array_reserve(&calls->values, *start + type->value_size))
        return false;
    if (!given)
        given =
            holding->column ? column_at(holding->column, holding->row) : type_initial_value(type);
    values_fill(calls->values.items + *start, type->value_size, 1, given);
    calls->values.count = *start + type->value_size;
    return true;
}

/* Lists the gain of what is not held, or the loss of what is. A loss shows what the gain did. */
static bool turn_over(struct hook_calls *calls, const struct run *run,
                      const struct holding *holding, const void *given)
{
    struct hook_call call = {.operation = is_held(holding) ? OP_REMOVE : OP_ADD,
                             .entity = holding->entity,
                             .type = holding->type,
                             .author = run->author,
                             .site = run->site};

    if (call.operation == OP_REMOVE && holding->latest)
        call.value = holding->latest->value;
    else if (!keep_value(calls, holding, given, &call.value))
        return false;

    struct map_entry *latest = array_push(&calls->list, call)
                                   ? map_insert(&calls->latest, word_key(call.entity, call.type))
                                   : NULL;
    if (latest)
        latest->number = calls->list.count;
    return latest != NULL;
}

static bool gain(struct changes *changes, const struct run *run, size_t index)
{
    struct hook_calls *calls = &changes->hook_calls;
    const struct commands *commands = changes->commands;
    const struct holding holding = holding_of(changes, run_entity(commands, run, index), run->type);
    const size_t size = run_value_size(run);
    const char *given =
        size ? commands->values.items + run->values + (run_is_whole(run) ? 0 : index * size) : NULL;

    if (!is_held(&holding))
        return turn_over(calls, run, &holding, given);
    if (holding.latest && given)
        memcpy(calls->values.items + holding.latest->value, given, size);
    return true;
}

static bool lose(struct changes *changes, const struct run *run, size_t index,
                 const struct type *type)
{
    const tw_entity entity = run_entity(changes->commands, run, index);
    const struct holding holding = holding_of(changes, entity, type);

    if (!is_held(&holding))
        return true;

    /* A spawn that is destroyed at once has never shown what it was created with. */
    const struct table *table =
        store_table_of(changes->store, entities_find(&changes->store->entities, entity));
    return (run->operation == OP_DESTROY && table->home != table && !holding.latest) ||
           turn_over(&changes->hook_calls, run, &holding, NULL);
}

static bool run_takes_away(const struct run *run, const struct type *type)
{
    if (run->operation == OP_DESTROY)
        return !(type->flags & TW_CLEANUP);
    if (run->operation == OP_REMOVE)
        return run->type == type;
    return run->type != type && type->partition && run->type->partition == type->partition;
}

/* A tombstone accepts only the removal of a cleanup component. */
static bool is_accepted(const struct changes *changes, const struct run *run, size_t index)
{
    const tw_entity entity = run_entity(changes->commands, run, index);

    return run->operation == OP_REMOVE && (run->type->flags & TW_CLEANUP)
               ? entities_find(&changes->store->entities, entity) != 0
               : store_is_alive(changes->store, entity);
}

/* Null if it is no debug hook, or one that is never called. */
static const struct type *hooked_type(const struct hook *hook)
{
    const struct type *type = hook->subscription.disposed ? NULL : hook->type;

    return type && !type->builtin && !(type->flags & TW_BUFFER) ? type : NULL;
}

/* Losses come first, as in a move within a partition. */
static bool plan_run(struct changes *changes, const struct run *run)
{
    bool gains = false;

    for (size_t h = 0; h < changes->hooks.count; h++) {
        const struct type *type = hooked_type(changes->hooks.items[h]);

        if (!type)
            continue;
        gains |= run->operation == OP_ADD && type == run->type;
        if (!run_takes_away(run, type))
            continue;
        for (size_t i = 0; i < run->count; i++) {
            if (is_accepted(changes, run, i) && !lose(changes, run, i, type))
                return false;
        }
    }
    for (size_t i = 0; gains && i < run->count; i++) {
        if (is_accepted(changes, run, i) && !gain(changes, run, i))
            return false;
    }
    return true;
}

bool debug_hooks_plan(struct changes *changes)
{
    struct hook_calls *calls = &changes->hook_calls;
    const struct run *runs = changes->commands->runs.items;
    const struct run *end = runs + changes->commands->runs.count;
    bool planned = true;

    calls->list.count = calls->values.count = 0;
    for (const struct run *run = runs; planned && run < end; run++) {
        if (run->operation == OP_ADD || run->operation == OP_REMOVE)
            planned = plan_run(changes, run);
    }
    /* A destroy takes effect last, wherever it is in the queue. */
    for (const struct run *run = runs; planned && run < end; run++) {
        if (run->operation == OP_DESTROY)
            planned = plan_run(changes, run);
    }
    /* Key by key, as the map may be large from an earlier pass. */
    for (size_t i = 0; calls->latest.count && i < calls->list.count; i++) {
        const struct hook_call *call = &calls->list.items[i];
        struct map_entry *entry = map_find(&calls->latest, word_key(call->entity, call->type));

        if (entry)
            map_erase(&calls->latest, entry);
    }
    return planned;
}

static void call_hook(struct changes *changes, const struct hook *hook,
                      const struct hook_call *call)
{
    const struct callback *callback = &hook->subscription.callback;
    const tw_origin origin = {call->author->plugin, call->author->name, call->site};
    const char *value =
        call->type->value_size ? changes->hook_calls.values.items + call->value : NULL;
    struct frame frame;

    hook_enter(hook, &frame);
    ((tw_hook_fn *)callback->function)(callback->context, call->entity, value, &origin);
    calls_leave(changes->calls);
}

void debug_hooks_call(struct changes *changes)
{
    struct hook_calls *calls = &changes->hook_calls;
    const size_t hook_count = changes->hooks.count; /* later ones start with the next pass */

    for (size_t i = 0; i < calls->list.count; i++) {
        const struct hook_call *call = &calls->list.items[i];

        for (size_t h = 0; h < hook_count; h++) {
            const struct hook *hook = changes->hooks.items[h];

            if (!hook->subscription.disposed && hook->type == call->type &&
                hook->operation == call->operation)
                call_hook(changes, hook, call);
        }
    }
    calls->list.count = 0;
}

void hook_calls_free(struct hook_calls *calls)
{
    array_free(&calls->list);
    map_free(&calls->latest);
    array_free(&calls->values);
}
