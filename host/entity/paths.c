#include "entity/paths.h"

#include "context/world.h"
#include "entity/access.h"

/* A part of a path, which need not end with a zero byte. */
struct name {
    const char *text;
    size_t length;
};

/* One queued change of parent. No tray holds any, so jobs may read them too. */
struct adoption {
    tw_entity child;
    tw_entity parent;
};

static struct adoption adoption_at(const struct commands *commands, const struct run *run,
                                   size_t index)
{
    struct adoption adoption = {.child = run_entity(commands, run, index)};

    memcpy(&adoption.parent, commands->values.items + run->values + index * sizeof(tw_entity),
           sizeof(tw_entity));
    return adoption;
}

static bool is_named(const struct store *store, uint32_t index, struct name name)
{
    const char *own = names_get(&store->names, index);

    return own && strncmp(own, name.text, name.length) == 0 && !own[name.length];
}

/* Searches from the end, where a new instance's children are, and then on to the first of the
 * namesakes that were queued together. */
static tw_entity find_queued_child(const struct changes *changes, bool local, tw_entity parent,
                                   struct name name)
{
    const struct commands *commands = changes_queue_of(changes, local);
    tw_entity found = {0};

    for (size_t r = commands->runs.count; r-- > 0;) {
        const struct run *run = &commands->runs.items[r];

        for (size_t i = run->operation == OP_PARENT ? run->count : 0; i-- > 0;) {
            const struct adoption adoption = adoption_at(commands, run, i);

            if (tw_same(adoption.parent, parent) &&
                store_is_alive(changes->store, adoption.child) &&
                is_named(changes->store, adoption.child.index, name))
                found = adoption.child;
            else if (!tw_is_null(found))
                return found;
        }
    }
    return found;
}

static tw_entity find_child(const struct changes *changes, tw_entity parent, struct name name)
{
    const struct store *store = changes->store;

    if (!store_is_alive(store, parent))
        return tw_null();
    for (uint32_t at = hierarchy_get(&store->hierarchy, parent.index).first_child; at;
         at = hierarchy_get(&store->hierarchy, at).next) {
        if (is_named(store, at, name))
            return entities_at(&store->entities, at);
    }

    const tw_entity queued = find_queued_child(changes, false, parent, name);
    if (!tw_is_null(queued))
        return queued;
    for (uint32_t at = FIRST_LOCAL; at - FIRST_LOCAL < store->hierarchy.local.count; at++) {
        if (tw_same(hierarchy_outer_parent(&store->hierarchy, at), parent) &&
            is_named(store, at, name))
            return entities_at(&store->entities, at);
    }
    return find_queued_child(changes, true, parent, name);
}

tw_entity path_follow(const struct changes *changes, tw_entity entity, const char *path)
{
    for (;;) {
        const struct name name = {path, strcspn(path, "/")};

        entity = find_child(changes, entity, name);
        if (!path[name.length])
            return entity;
        path += name.length + 1;
    }
}

tw_entity tw_find_child(tw_context *tw, tw_entity entity, const char *path)
{
    access_note_read(tw->thread, entity, NULL, false);
    usage_note_name_read(tw->thread->store, entity, context_calls(tw)->frame->author);
    return path ? thread_sight(tw->thread, path_follow(&tw->world->changes, entity, path))
                : tw_null();
}

static tw_entity follow_from_any(tw_context *tw, const struct names *names, const char *first,
                                 const char *rest)
{
    const struct store *store = tw->thread->store;
    tw_entity found = {0};
    uint32_t oldest = 0;

    if (!names_find(names, first, &oldest))
        return found;

    uint32_t at = oldest;
    do {
        found = tw_find_child(tw, entities_at(&store->entities, at), rest);
        at = names_next(names, at);
    } while (tw_is_null(found) && at != oldest);
    return found;
}

tw_entity tw_find_path(tw_context *tw, const char *path)
{
    const char *slash = path ? strchr(path, '/') : NULL;
    const tw_entity whole = tw_find(tw, path);
    char room[MAX_NAME_LENGTH + 1];

    if (!slash || !tw_is_null(whole))
        return whole;

    const size_t length = (size_t)(slash - path);
    char *first = length < sizeof room ? room : memory_zeroed(length + 1, 1);
    if (!first) {
        calls_no_memory(context_calls(tw), __func__);
        return tw_null();
    }
    memcpy(first, path, length);
    first[length] = '\0';

    tw_entity found = follow_from_any(tw, &tw->thread->store->names, first, slash + 1);
    if (tw_is_null(found) && calls_see_locals(context_calls(tw)))
        found = follow_from_any(tw, &tw->thread->store->local_names, first, slash + 1);
    if (first != room)
        memory_free(first);
    return found;
}

static bool foresee_adoption(struct hierarchy *hierarchy, const struct store *store,
                             struct adoption adoption)
{
    const uint32_t child = adoption.child.index;
    const uint32_t parent = adoption.parent.index;

    if (index_is_local(child) && !index_is_local(parent) && !tw_is_null(adoption.parent))
        return !store_is_alive(store, adoption.child) ||
               hierarchy_attach_outer(hierarchy, child, adoption.parent);

    return !store_is_alive(store, adoption.child) ||
           (!tw_is_null(adoption.parent) && !store_is_alive(store, adoption.parent)) ||
           hierarchy_would_cycle(hierarchy, child, parent) ||
           hierarchy_attach(hierarchy, child, parent);
}

bool hierarchy_foresee(struct hierarchy *hierarchy, const struct changes *changes, bool local)
{
    const struct commands *commands = changes_queue_of(changes, local);

    hierarchy->side.count = changes->store->hierarchy.side.count;
    if (local ? !array_assign(&hierarchy->local, &changes->store->hierarchy.local)
              : !array_assign(&hierarchy->by_index, &changes->store->hierarchy.by_index))
        return false;
    for (size_t r = 0; r < commands->runs.count; r++) {
        const struct run *run = &commands->runs.items[r];

        for (size_t i = 0; run->operation == OP_PARENT && i < run->count; i++) {
            if (!foresee_adoption(hierarchy, changes->store, adoption_at(commands, run, i)))
                return false;
        }
    }
    return true;
}
