#include "change/hooks.h"

static void destroy_hook(struct subscription *subscription)
{
    struct hook *hook = (struct hook *)subscription;
    struct changes *changes = hook->changes;

    for (size_t i = changes->hooks.count; i-- > 0;) {
        if (changes->hooks.items[i] == hook) {
            array_remove(&changes->hooks, i);
            changes->tracing_hooks -= !hook->type;
        }
    }
    memory_free(hook);
}

static const struct subscription_kind hook_kind = {"debug hook", destroy_hook};

tw_subscription hooks_add(struct changes *changes, const struct hook *model)
{
    struct hook *hook =
        array_reserve_more(&changes->hooks, 1) ? memory_duplicate(model, sizeof *model) : NULL;

    if (!hook)
        return (tw_subscription){0};
    hook->changes = changes;
    hook->subscription.kind = &hook_kind;
    array_put(&changes->hooks, hook);
    changes->tracing_hooks += !hook->type;
    return subscriptions_add(changes->subscriptions, &hook->subscription);
}

void hook_enter(const struct hook *hook, struct frame *frame)
{
    calls_enter(hook->changes->calls, frame, hook->subscription.callback.author, READ_ONLY);
    frame->limited_as = "a debug hook";
}

static bool has(const struct table *table, const struct type *type)
{
    return table && table_column(table, type);
}

/* What a word is about: a component or, standing for a spawn and a destroy, a built-in tag. */
static const struct type *subject_of(const struct store *store, enum operation operation,
                                     const struct type *type)
{
    if (operation == OP_SPAWN)
        return store->global;
    return operation == OP_DESTROY ? store->destroyed : type;
}

/* A command that repeats the last word does not take it over. */
static bool note_word(struct changes *changes, struct run *run, tw_entity entity,
                      const struct type *subject)
{
    struct map_entry *entry = map_insert(&changes->pass.words, word_key(entity, subject));
    const struct run *last = entry ? entry->pointer : NULL;

    if (entry && (!last || last->operation != run->operation || last->type != run->type))
        entry->pointer = run;
    return entry != NULL;
}

static bool note_words(struct changes *changes, struct run *run, tw_entity entity)
{
    const struct store *store = changes->store;
    const struct type *partition = run->operation == OP_ADD ? run->type->partition : NULL;

    /* Adding a tag is also the last word on the rest of its partition. */
    for (size_t id = 1; partition && id < store->types.by_id.count; id++) {
        const struct type *other = store->types.by_id.items[id];
        if (other && other->partition == partition && !note_word(changes, run, entity, other))
            return false;
    }
    return note_word(changes, run, entity, subject_of(store, run->operation, run->type));
}

bool hooks_reserve(struct changes *changes)
{
    const struct commands *commands = changes->commands;

    map_clear(&changes->pass.words);
    for (struct run *run = commands->runs.items; run < commands->runs.items + commands->runs.count;
         run++) {
        const tw_entity *entities =
            run->operation == OP_SPAWN ? run->table->staging->entities : commands->entities.items;

        for (size_t i = 0; run->operation != OP_PARENT && i < run->count; i++) {
            if (!tw_is_null(entities[run->first + i]) &&
                !note_words(changes, run, entities[run->first + i]))
                return false;
        }
    }
    return true;
}

struct telling {
    struct changes *changes;
    const struct move *move;
    size_t hook_count; /* later ones were made during this pass */
    tw_entity entity;
};

static const struct run *word_on(const struct telling *telling, const struct type *subject)
{
    return map_get(&telling->changes->pass.words, word_key(telling->entity, subject));
}

static const struct run *responsible(const struct telling *telling, enum operation operation,
                                     const struct type *type)
{
    const struct store *store = telling->changes->store;

    if (operation == OP_REMOVE && cause_is_death(telling->move->cause))
        return word_on(telling, store->destroyed);

    const struct run *run = word_on(telling, subject_of(store, operation, type));
    return run ? run : word_on(telling, store->global);
}

static void tell(const struct telling *telling, enum operation operation, const struct type *type,
                 const void *value)
{
    struct changes *changes = telling->changes;

    for (size_t i = 0; i < telling->hook_count; i++) {
        const struct hook *hook = changes->hooks.items[i];

        if (hook->subscription.disposed || hook->type)
            continue;

        const struct run *run = responsible(telling, operation, type);
        const struct change_note note = {operation, telling->move->cause, telling->entity, type,
                                         value,     run->author,          run->site};
        struct frame frame;
        hook_enter(hook, &frame);
        hook->notify(hook, &note);
        calls_leave(changes->calls);
    }
}

/* Tells of the components in `columns`, laid out like `table`, that `other` lacks. */
static void tell_difference(const struct telling *telling, enum operation operation,
                            const struct table *table, const struct column *columns, size_t row,
                            const struct table *other)
{
    for (const struct column *column = columns; column < columns + table->column_count; column++) {
        if (!column->is_switch && !column->type->builtin && !has(other, column->type))
            tell(telling, operation, column->type, column->size ? column_at(column, row) : NULL);
    }
}

static void tell_sparse_parts(const struct telling *telling)
{
    const struct store *store = telling->changes->store;

    for (size_t i = 0; i < store->pools.list.count; i++) {
        const struct type *type = store->pools.list.items[i]->type;
        const struct cell cell = store_find(store, telling->entity, type);

        if (cell.column)
            tell(telling, OP_ADD, type, type->value_size ? column_at(cell.column, cell.row) : NULL);
    }
}

/* Tells of the gains, or of the losses, of entities that are not new. */
static void tell_sparse_changes(struct telling telling, bool gains)
{
    const struct changes *changes = telling.changes;

    for (size_t i = 0; changes_have_pools(changes) && i < changes->sparse.changes.count; i++) {
        const struct sparse_change *change = &changes->sparse.changes.items[i];
        const struct type *type = change->pool->type;
        const struct move move = {.cause = change->cause};
        const char *value = NULL;

        if (change->is_spawn || !sparse_change_is_real(change) || change->has != gains)
            continue;
        if (type->value_size)
            value = gains ? store_value(changes->store, change->entity, type)
                          : changes->sparse.old_values.items + change->old;
        telling.move = &move;
        telling.entity = change->entity;
        tell(&telling, gains ? OP_ADD : OP_REMOVE, type, value);
    }
}

static void tell_move(struct telling *telling)
{
    const struct move *move = telling->move;
    const bool spawned = move_is_spawn(move);

    for (uint32_t i = 0; i < move->count; i++) {
        telling->entity =
            move->to ? move->to->entities[move->first_row + i] : move->old_entities[i];
        if (spawned)
            tell(telling, OP_SPAWN, NULL, NULL);
        else
            tell_difference(telling, OP_REMOVE, move->from, move->old_columns, i, move->to);
        if (move->to)
            tell_difference(telling, OP_ADD, move->to, move->to->columns,
                            (size_t)move->first_row + i, spawned ? NULL : move->from);
        if (spawned)
            tell_sparse_parts(telling);
        if (cause_is_death(move->cause))
            tell(telling, OP_DESTROY, NULL, NULL);
    }
}

void hooks_notify(struct changes *changes)
{
    struct telling telling = {.changes = changes, .hook_count = changes->hooks.count};

    tell_sparse_changes(telling, false);
    for (size_t i = 0; i < changes->pass.moves.count; i++) {
        telling.move = &changes->pass.moves.items[i];
        if (move_is_real(telling.move) && (telling.move->to || !move_is_spawn(telling.move)))
            tell_move(&telling);
    }
    tell_sparse_changes(telling, true);
}
