/* What becomes of a link whose target is dead. */
#include "change/watching.h"

enum { FETCHED_AT_ONCE = 32 };

/* One link, of one component. */
struct link {
    struct watched *watch;
    struct index *index;
};

bool links_have_dead_targets(const struct changes *changes)
{
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        const struct watch_state *state = &changes->watches.all.items[w]->now;

        for (size_t i = 0; i < state->indexes.count; i++) {
            if (state->indexes.items[i].dead_targets.count)
                return true;
        }
    }
    return false;
}

/* Nulls the fields that point at `target`, or with `removes` takes those items out of a buffer. */
static void cut(const struct changes *changes, struct link link, tw_entity holder, tw_entity target,
                bool removes)
{
    const struct type *type = link.watch->type;
    const struct marked_rows row = watch_locate(link.watch, changes->store, holder);
    struct column *column = table_column(row.table, type);
    char *value = column_at(column, row.first);
    struct buffer single = {value, 1, 1};
    struct buffer *buffer = type->flags & TW_BUFFER ? (void *)value : &single;
    const size_t size = type->layout.bytes;
    char *items = buffer->items;
    uint32_t kept = 0;

    for (size_t i = 0; i < buffer->count; i++) {
        char *field = items + i * size + link.index->declared.offset;
        const bool points = memcmp(field, &target, sizeof target) == 0;

        if (points)
            memset(field, 0, sizeof target);
        if (!points || !removes)
            memmove(items + kept++ * size, items + i * size, size);
    }
    buffer->count = kept;
    column->written = changes->store->time;
    watch_mark(link.watch, changes->store, row, false);
}

static bool queue_removes(const struct changes *changes, struct link link, const tw_entity *holders,
                          size_t count)
{
    struct commands *commands = changes_commands(changes);
    const struct run model = {
        .operation = OP_REMOVE, .type = link.watch->type, .author = link.index->declared.author};

    for (size_t i = 0; i < count; i++) {
        if (!store_is_ghost(changes->store, holders[i]) &&
            !(commands_begin(commands, &model) &&
              commands_append(commands, &holders[i], 1, NULL, 0)))
            return false;
    }
    return true;
}

static bool queue_destroy(const struct changes *changes, tw_entity entity, struct author *author)
{
    struct commands *commands = changes_commands(changes);
    const struct run model = {.operation = OP_DESTROY, .cause = TW_CAUSE_DESTROY, .author = author};

    if (!store_can_doom(changes->store, entity))
        return true;
    if (!commands_begin(commands, &model) || !commands_append(commands, &entity, 1, NULL, 0))
        return false;
    store_doom(changes->store, entity);
    return true;
}

/* Holders lie anywhere, and in a loop of its own the processor waits for many at once. */
static void fetch_values(const struct store *store, const struct type *type,
                         const tw_entity *holders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell cell = store_find(store, holders[i], type);

        if (cell.column)
            __builtin_prefetch(column_at(cell.column, cell.row), 1);
    }
}

static bool apply_policy(const struct changes *changes, struct link link, tw_entity target)
{
    const tw_link_policy policy = link.index->declared.policy;
    size_t count = 0;
    const tw_entity *holders = index_linked(link.index, target, &count);

    if (policy == TW_LINK_REMOVE && !(link.watch->type->flags & TW_BUFFER))
        return queue_removes(changes, link, holders, count);
    for (size_t i = 0; i < count; i++) {
        if (policy != TW_LINK_DESTROY && i % FETCHED_AT_ONCE == 0)
            fetch_values(changes->store, link.watch->type, holders + i,
                         smaller(count - i, FETCHED_AT_ONCE));
        if (store_is_ghost(changes->store, holders[i]))
            continue;
        /* The global entity cannot be destroyed, so its link is cleared. */
        if (policy != TW_LINK_DESTROY || tw_same(holders[i], GLOBAL_ENTITY))
            cut(changes, link, holders[i], target, policy == TW_LINK_REMOVE);
        else if (!queue_destroy(changes, holders[i], link.index->declared.author))
            return false;
    }
    return true;
}

/* Destroys what goes with a doomed entity: its children, and the holders of TW_LINK_DESTROY. */
static bool doom_dependents(const struct changes *changes, tw_entity doomed, struct author *author)
{
    const struct store *store = changes->store;

    for (uint32_t child = hierarchy_get(&store->hierarchy, doomed.index).first_child; child;
         child = hierarchy_get(&store->hierarchy, child).next) {
        if (!queue_destroy(changes, entities_at(&store->entities, child), author))
            return false;
    }
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w];

        for (size_t i = 0; i < watch->now.indexes.count; i++) {
            struct index *index = &watch->now.indexes.items[i];

            if (index->declared.is_link && index->declared.policy == TW_LINK_DESTROY &&
                !apply_policy(changes, (struct link){watch, index}, doomed))
                return false;
        }
    }
    return true;
}

bool links_apply_policies(struct changes *changes)
{
    const struct commands *commands = changes_commands(changes);

    INVARIANT(!commands->runs.count);
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w];

        for (size_t i = 0; i < watch->now.indexes.count; i++) {
            struct index *index = &watch->now.indexes.items[i];

            for (size_t at = 0; at < index->dead_targets.count; at++) {
                if (!apply_policy(changes, (struct link){watch, index},
                                  index->dead_targets.items[at]))
                    return false;
            }
            scratch_end(&index->dead_targets);
        }
    }
    /* The commands are their own work list, so a chain of any depth goes in one pass. */
    for (size_t r = 0; r < commands->runs.count; r++) {
        for (size_t i = 0;
             commands->runs.items[r].operation == OP_DESTROY && i < commands->runs.items[r].count;
             i++) {
            const struct run *run = &commands->runs.items[r];

            if (!doom_dependents(changes, commands->entities.items[run->first + i], run->author))
                return false;
        }
    }
    return true;
}
