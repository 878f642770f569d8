/* What becomes of a link whose target is dead. */
#include "change/watching.h"
#include "store/usage.h"

enum { FETCHED_AT_ONCE = 32 };

/* One link, of one component. */
struct link {
    struct watched *watch;
    struct index *index;
};

/* One application of the policies. */
struct sweep {
    struct changes *changes;
    bool has_acted;
};

bool links_are_due(const struct changes *changes)
{
    if (!changes->is_local && store_is_part(changes->store))
        return false;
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
static void cut(struct sweep *sweep, struct link link, tw_entity holder, tw_entity target,
                bool removes)
{
    const struct changes *changes = sweep->changes;
    struct type *type = link.watch->type;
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

        sweep->has_acted |= points;
        if (points)
            memset(field, 0, sizeof target);
        if (!points || !removes)
            memmove(items + kept++ * size, items + i * size, size);
    }
    buffer->count = kept;
    column->written = changes->store->time;
    watch_mark(link.watch, changes->store, row, false);
    if (!changes->is_local && !tw_same(holder, GLOBAL_ENTITY))
        usage_note_write(changes->store, type, link.index->declared.author);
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

static bool apply_policy(struct sweep *sweep, struct link link, tw_entity target)
{
    const struct changes *changes = sweep->changes;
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
            cut(sweep, link, holders[i], target, policy == TW_LINK_REMOVE);
        else if (!queue_destroy(changes, holders[i], link.index->declared.author))
            return false;
    }
    return true;
}

/* Destroys what goes with a doomed entity: its children, and the holders of TW_LINK_DESTROY. The
 * children of a ghost may have left its original. */
static bool doom_dependents(struct sweep *sweep, tw_entity doomed, struct author *author)
{
    const struct changes *changes = sweep->changes;
    const struct store *store = changes->store;

    for (uint32_t child = hierarchy_get(&store->hierarchy, doomed.index).first_child;
         child && !store_is_ghost(store, doomed);
         child = hierarchy_get(&store->hierarchy, child).next) {
        if (!queue_destroy(changes, entities_at(&store->entities, child), author))
            return false;
    }
    for (size_t w = 0; w < changes->watches.all.count; w++) {
        struct watched *watch = changes->watches.all.items[w];

        for (size_t i = 0; i < watch->now.indexes.count; i++) {
            struct index *index = &watch->now.indexes.items[i];

            if (index->declared.is_link && index->declared.policy == TW_LINK_DESTROY &&
                !apply_policy(sweep, (struct link){watch, index}, doomed))
                return false;
        }
    }
    return true;
}

static bool apply_to_dead_targets(struct sweep *sweep)
{
    const struct watches *watches = &sweep->changes->watches;

    for (size_t w = 0; w < watches->all.count; w++) {
        struct watched *watch = watches->all.items[w];

        for (size_t i = 0; i < watch->now.indexes.count; i++) {
            struct index *index = &watch->now.indexes.items[i];

            /* These may have waited through a snapshot, which does not keep their order. */
            if (store_is_part(sweep->changes->store))
                index_sort_dead_targets(index);
            for (size_t at = 0; at < index->dead_targets.count; at++) {
                if (!apply_policy(sweep, (struct link){watch, index},
                                  index->dead_targets.items[at]))
                    return false;
            }
            scratch_end(&index->dead_targets);
        }
    }
    return true;
}

/* The commands are their own work list, so a chain of any depth goes in one pass. */
static bool follow_destroys(struct sweep *sweep, const struct commands *commands)
{
    for (size_t r = 0; r < commands->runs.count; r++) {
        for (size_t i = 0;
             commands->runs.items[r].operation == OP_DESTROY && i < commands->runs.items[r].count;
             i++) {
            const struct run *run = &commands->runs.items[r];

            if (!doom_dependents(sweep, run_entity(commands, run, i), run->author))
                return false;
        }
    }
    return true;
}

bool links_apply_policies(struct changes *changes, bool *has_acted)
{
    const struct commands *commands = changes_commands(changes);
    const size_t queued = commands->entities.count;
    struct sweep sweep = {changes, false};
    const bool has_memory = apply_to_dead_targets(&sweep) && follow_destroys(&sweep, commands);

    *has_acted = sweep.has_acted || commands->entities.count > queued;
    return has_memory;
}
