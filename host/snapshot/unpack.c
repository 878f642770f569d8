/* Making entities into copies of those that tw_pack_entities has written. */
#include "change/ghosts.h"
#include "scene/scenes.h"
#include "snapshot/keys.h"
#include "store/loader.h"
#include "tick/last_runs.h"

#include <tickwell/snapshots.h>

struct unpack {
    struct keys keys;
    struct loader loader;
    struct last_runs runs; /* from the first watched component on */
    char *bytes;           /* what the loader reads: a copy, in which keys become handles */
    byte_array value;      /* the one that is on its way to a column */
    ARRAY(size_t) held_by; /* by type id: the number of the last entity that was given it */
    size_t number;         /* of the present entity, from 1 */
    tw_entity entity;
};

static bool queue(struct unpack *unpack, struct run run, const void *value)
{
    struct thread_state *thread = unpack->keys.tw->thread;
    struct commands *commands = thread_commands(thread);

    run.author = thread->calls.frame->author;
    run.has_values = value != NULL;
    return (commands_begin(commands, &run) &&
            commands_append(commands, &unpack->entity, 1, value, 0)) ||
           reader_no_memory(&unpack->loader.in);
}

static bool queue_add(struct unpack *unpack, struct type *type, const void *value)
{
    return queue(unpack, (struct run){.operation = OP_ADD, .type = type}, value);
}

/* Ahead of load_values, so that a load hook finds handles. It leaves damage for that to report. */
static void find_handles(const struct unpack *unpack, const struct saved_type *saved)
{
    struct error unused;
    struct reader ahead = {unpack->loader.in.at, unpack->loader.in.end, &unused};

    unused.status = TW_OK;

    const size_t count = saved->form == FORM_BUFFER ? read_count(&ahead) : 1;
    const char *values = read_bytes(&ahead, count, saved->saved.layout.bytes);
    if (values && saved->form != FORM_ABSENT)
        keys_translate(&unpack->keys, TO_HANDLES, &saved->saved.layout,
                       unpack->bytes + (values - unpack->bytes), count);
}

/* All dead handles have one key, so those that the value has now stay: that is no change to it. */
static void keep_dead_handles(const struct unpack *unpack, struct cell present, char *value)
{
    if (!present.column)
        return;

    const struct type *type = present.column->type;
    const struct column given = {
        .data = value, .size = type->value_size, .type = present.column->type};
    size_t old_count = 0, count = 0;
    const char *old = column_items(present.column, present.row, &old_count);
    char *items = (char *)column_items(&given, 0, &count);

    keys_keep_dead(&unpack->keys, &type->layout, items, old, smaller(count, old_count));
}

/* In place if it can be, which is how ghosts are kept up to date without a structural change. */
static bool give_bytes(struct unpack *unpack, struct type *type, const char *value,
                       struct cell present)
{
    if (!present.column)
        return queue_add(unpack, type, type->value_size ? value : NULL);
    if (type->value_size &&
        memcmp(column_at(present.column, present.row), value, type->value_size) != 0)
        tw_set_type(unpack->keys.tw, unpack->entity, &type->layout, value);
    return true;
}

static bool give_value(struct unpack *unpack, struct type *type, const struct incoming *incoming,
                       struct cell present)
{
    struct loader *loader = &unpack->loader;

    if (!type->value_size || (!incoming->built && type_owns_values(type)) || !incoming->conversion)
        return present.column || queue_add(unpack, type, NULL);
    if (incoming->built) {
        keep_dead_handles(unpack, present, array_last(&loader->built).values);
        if (!queue_add(unpack, type, incoming->built))
            return false;
        memory_free(loader->built.items[--loader->built.count].values);
        return true;
    }
    if (!array_reserve(&unpack->value, type->value_size))
        return reader_no_memory(&loader->in);
    incoming_place(incoming, unpack->value.items);
    keep_dead_handles(unpack, present, unpack->value.items);
    return give_bytes(unpack, type, unpack->value.items, present);
}

static bool unpack_any(struct unpack *unpack, struct saved_type *saved, uint64_t stamp)
{
    struct loader *loader = &unpack->loader;
    struct type *type = saved->type;
    const bool off = (saved->flags & SAVED_SWITCHED) && read_flag(&loader->in);
    struct incoming incoming;

    if (type && (type->builtin || type == loader->store->types.ghost ||
                 !type->value_size != !saved->saved.layout.bytes))
        return reader_refuse(&loader->in, "\"%s\" is another kind of type here", type->layout.name);
    find_handles(unpack, saved);
    if (!load_values(loader, saved, 1, true, &incoming))
        return false;
    if (!type)
        return loader_drop_type(loader, saved);
    if (!array_extend(&unpack->held_by, (size_t)type->id + 1) ||
        (stamp && type->watch &&
         !array_push(&type->watch->now.carried, (struct carried_stamp){unpack->entity, stamp})))
        return reader_no_memory(&loader->in);
    unpack->held_by.items[type->id] = unpack->number;
    saved->is_verbatim = saved->form == FORM_PLAIN && !(saved->flags & SAVED_SWITCHED) &&
                         keys_is_verbatim(type, &saved->conversion);
    if (type->watch)
        type->watch->now.is_loading = !unpack->keys.tw->world->was_ready;

    const struct cell cell = store_find(loader->store, unpack->entity, type);
    const bool was_off = cell.column && column_is_off(cell.column, cell.row);
    if (!give_value(unpack, type, &incoming, cell))
        return false;
    if (off && !(type->flags & TW_ENABLEABLE))
        return loader_drop(loader, "the switches of \"%s\" (it is no longer enableable)",
                           type->layout.name);
    return off == was_off ||
           queue(unpack,
                 (struct run){
                     .operation = OP_ADD, .type = type, .switching = off ? SWITCH_OFF : SWITCH_ON},
                 NULL);
}

/* False after the last, or on failure. */
static bool unpack_component(struct unpack *unpack)
{
    struct loader *loader = &unpack->loader;
    const uint64_t mark = read_at_most(&loader->in, WATCHED_COMPONENT, "the mark of a component");
    const uint64_t stamp =
        mark == WATCHED_COMPONENT
            ? last_runs_read_time(&unpack->runs, unpack->keys.tw->world, &loader->in)
            : 0;
    struct saved_type *saved = mark == NO_MORE_COMPONENTS ? NULL : load_type(loader);

    if (!saved || !saved->is_verbatim)
        return saved && unpack_any(unpack, saved, stamp);

    struct type *type = saved->type;
    const char *value = read_bytes(&loader->in, 1, type->value_size);
    unpack->held_by.items[type->id] = unpack->number;
    return value &&
           give_bytes(unpack, type, value, store_find(loader->store, unpack->entity, type));
}

static bool remove_unless_given(struct unpack *unpack, struct type *type)
{
    const bool stays =
        type->builtin || type == unpack->loader.store->types.ghost ||
        (type->id < unpack->held_by.count && unpack->held_by.items[type->id] == unpack->number) ||
        ((type->flags & TW_SINGLETON) && tw_same(unpack->entity, GLOBAL_ENTITY));

    return stays || queue(unpack, (struct run){.operation = OP_REMOVE, .type = type}, NULL);
}

static void remove_others(struct unpack *unpack)
{
    const struct store *store = unpack->loader.store;
    const tw_archetype *archetype =
        store_table_of(store, entities_find(&store->entities, unpack->entity))->archetype;

    for (size_t i = 0; i < archetype->count; i++)
        remove_unless_given(unpack, archetype->types[i]);
    for (size_t i = 0; i < store->pools.list.count; i++) {
        if (pool_place(store->pools.list.items[i], unpack->entity.index))
            remove_unless_given(unpack, store->pools.list.items[i]->type);
    }
}

static void unpack_state(struct unpack *unpack, const char *name)
{
    const tw_world *world = unpack->keys.tw->world;
    struct loader *loader = &unpack->loader;
    const tw_context *plugin = NULL;

    for (size_t owner = 0; owner < world->contexts.count; owner++) {
        if (strcmp(world->contexts.items[owner]->author->plugin, name) == 0)
            plugin = world->contexts.items[owner];
    }

    const tw_type *layout = plugin ? plugin->state_layout : NULL;
    if (layout && !array_reserve(&unpack->value, (size_t)layout->bytes + 1))
        reader_no_memory(&loader->in);
    if (!reader_ok(&loader->in) || !load_record(loader, layout, unpack->value.items))
        return;
    if (!layout) {
        loader_drop(loader, "the state of plugin \"%s\" (it is not loaded, or has none)", name);
        return;
    }
    keys_translate(&unpack->keys, TO_HANDLES, layout, unpack->value.items, 1);
    for (const tw_field *field = layout->fields; field < layout->fields + layout->field_count;
         field++)
        memcpy((char *)plugin->state + field->offset, unpack->value.items + field->offset,
               field->bytes);
}

struct reference_reader {
    struct redirection redirection;
    const struct keys *keys;
    struct map by_handle; /* the keys */
};

static tw_entity unpack_reference(struct redirection *redirection, tw_entity entity)
{
    const struct reference_reader *reader = (const struct reference_reader *)redirection;
    const struct map_entry *entry = map_find(&reader->by_handle, entity_key(entity));

    return entry ? keys_entity_of(reader->keys, entry->number) : entity;
}

static void unpack_prefab_references(struct unpack *unpack)
{
    struct reader *in = &unpack->loader.in;
    struct reference_reader reader = {{.target = unpack_reference}, .keys = &unpack->keys};

    for (uint64_t handle = 0; (handle = read_number(in)) && reader_ok(in);) {
        struct map_entry *entry = map_insert(&reader.by_handle, handle);

        if (entry)
            entry->number = read_number(in);
        else
            reader_no_memory(in);
    }
    if (reader_ok(in) &&
        !scene_list_redirect(scenes_of(unpack->keys.tw->world), &reader.redirection))
        reader_no_memory(in);
    map_free(&reader.by_handle);
}

/* A child is always taken off its parent first, which puts the children in the order of packing. */
static void set_relations(struct unpack *unpack, tw_entity parent, const char *name)
{
    struct store *store = unpack->loader.store;
    const char *present = names_get(&store->names, unpack->entity.index);

    if (hierarchy_get(&store->hierarchy, unpack->entity.index).parent)
        queue(unpack, (struct run){.operation = OP_PARENT}, &(tw_entity){0});
    if (!tw_is_null(parent))
        queue(unpack, (struct run){.operation = OP_PARENT}, &parent);
    if ((name && present ? strcmp(name, present) != 0 : name != present) &&
        !names_set(&store->names, unpack->entity.index, name))
        reader_no_memory(&unpack->loader.in);
}

static void unpack_entity(struct unpack *unpack)
{
    struct reader *in = &unpack->loader.in;
    const char *key_bytes = read_bytes(in, 1, sizeof(uint64_t));
    const uint64_t parent_key = read_number(in);
    const char *name = read_optional_text(in);
    uint64_t key = 0;

    if (!key_bytes || !reader_ok(in))
        return;
    memcpy(&key, key_bytes, sizeof key);
    unpack->number++;
    unpack->entity = keys_entity_of(&unpack->keys, key);

    const tw_entity parent = keys_entity_of(&unpack->keys, parent_key);
    const bool is_global = tw_same(unpack->entity, GLOBAL_ENTITY);
    if (!store_is_alive(unpack->loader.store, unpack->entity) ||
        index_is_local(unpack->entity.index) || (name && !*name) ||
        (!tw_is_null(parent) && (is_global || tw_same(parent, GLOBAL_ENTITY)))) {
        reader_damaged(in, "the entity with key %llx has no place", (unsigned long long)key);
        return;
    }
    if (ghosts_forbid(unpack->loader.store, unpack->loader.calls->frame->author, unpack->entity)) {
        error_set(in->error, TW_MISUSE, GHOST_IS_READ_ONLY, unpack->entity.index,
                  unpack->entity.generation);
        return;
    }
    set_relations(unpack, parent, name);
    while (unpack_component(unpack))
        continue;
    if (reader_ok(in))
        remove_others(unpack);
    for (const char *plugin = NULL; key == TW_KEY_GLOBAL && (plugin = read_optional_text(in));)
        unpack_state(unpack, plugin);
    if (key == TW_KEY_GLOBAL)
        unpack_prefab_references(unpack);
}

static void judge_drops(const struct unpack *unpack, struct reader *in)
{
    for (size_t i = 0; i < unpack->loader.dropped.count; i++) {
        const char *what = unpack->loader.dropped.items[i];

        if (unpack->keys.packer.flags & TW_ALLOW_DROPPING)
            log_line(&unpack->keys.tw->world->logger, TW_WARNING, NULL, "dropped %s", what);
        else
            reader_refuse(in, "without --allow-dropping or TW_ALLOW_DROPPING it may not drop %s",
                          what);
    }
}

tw_status tw_unpack_entities(tw_context *tw, const tw_packer *packer, const void *bytes,
                             size_t size)
{
    struct error error;
    struct unpack unpack = {0};
    struct reader *in = &unpack.loader.in;

    if (!keys_begin(&unpack.keys, tw, packer, NO_CHANGES | NO_WRITES | IN_JOB, __func__))
        return TW_MISUSE;
    if (!unpack.keys.packer.entity_of || !bytes)
        return calls_misuse(context_calls(tw), __func__, "entity_of or the bytes are null");
    unpack.bytes = memory_duplicate(bytes, size);
    if (!unpack.bytes)
        return calls_no_memory(context_calls(tw), __func__);
    error.status = TW_OK;
    unpack.loader = (struct loader){.in = {unpack.bytes, unpack.bytes + size, &error},
                                    .purpose = FOR_FILE,
                                    .store = changes_store(&tw->world->changes),
                                    .calls = context_calls(tw)};
    for (size_t count = read_count(in); count && reader_ok(in); count--)
        unpack_entity(&unpack);
    if (in->at != in->end)
        reader_damaged(in, "it has bytes left over");
    judge_drops(&unpack, in);

    /* The tags that it introduced stay in any case, since queued commands name them. */
    unpack.loader.type_count = 0;
    loader_end(&unpack.loader, false);
    loader_free(&unpack.loader);
    last_runs_free(&unpack.runs);
    array_free(&unpack.value);
    array_free(&unpack.held_by);
    memory_free(unpack.bytes);
    return error.status ? context_fail(tw, __func__, &error) : world_status(tw->world);
}
