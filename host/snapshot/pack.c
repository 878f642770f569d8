/* Entities as bytes for another world. docs/snapshot-format.md has the bytes. */
#include "scene/scenes.h"
#include "snapshot/keys.h"
#include "store/hashing.h"
#include "store/saver.h"
#include "tick/last_runs.h"

enum { FETCH_AHEAD = 8 };

struct pack {
    struct keys keys;
    struct saver saver;
    struct last_runs runs; /* from the first watched component on */
    bool hashes;
    uint64_t checksum;
};

/* So that a move to another world is no change to the systems that have seen the value. */
static void mark_component(struct pack *pack, tw_entity entity, const struct type *type)
{
    struct writer *out = &pack->saver.out;
    const struct marked_rows row = type->watch && pack->keys.packer.write
                                       ? watch_locate(type->watch, pack->saver.store, entity)
                                       : (struct marked_rows){0};

    write_number(out, row.table ? WATCHED_COMPONENT : PLAIN_COMPONENT);
    if (row.table)
        last_runs_write_time(&pack->runs, pack->keys.tw->world, out,
                             watch_stamp(type->watch, row, pack->saver.store->time));
}

/* Returns its hash, if one is wanted. */
static uint64_t pack_any(struct pack *pack, tw_entity entity, const struct column *column,
                         uint32_t row)
{
    struct writer *out = &pack->saver.out;
    const struct type *type = column->type;
    const bool off = column_is_off(column, row);
    size_t count = 0;

    mark_component(pack, entity, type);
    save_type(&pack->saver, type);
    if (type->flags & TW_ENABLEABLE)
        write_number(out, off);

    const size_t start = out->bytes->count;
    save_values(&pack->saver, type, column->size ? column_at(column, row) : NULL, 1);
    if (!writer_ok(out) || (type->flags & TW_TRANSIENT))
        return 0;

    /* A buffer's items follow its length, and what a hook gives follows the listed fields. */
    struct written_type *written = &pack->saver.types.items[type->id];
    const tw_type *packed = written->packing.layout;
    written->is_verbatim = !pack->hashes && keys_is_verbatim(type, &written->packing.conversion);
    (void)column_items(column, row, &count);
    keys_translate(&pack->keys, TO_KEYS, packed,
                   out->bytes->items + (type->flags & TW_BUFFER
                                            ? out->bytes->count - count * packed->bytes
                                            : start),
                   count);
    return pack->hashes ? XXH3_64bits_withSeed(out->bytes->items + start, out->bytes->count - start,
                                               hash_text(type->layout.name, off))
                        : 0;
}

static inline uint64_t pack_component(struct pack *pack, tw_entity entity,
                                      const struct column *column, uint32_t row)
{
    const struct written_type *written = &pack->saver.types.items[column->type->id];
    struct writer *out = &pack->saver.out;

    if (!written->is_verbatim)
        return pack_any(pack, entity, column, row);
    write_number(out, PLAIN_COMPONENT);
    write_number(out, written->number - 1);
    if (column->size)
        write_bytes(out, column_at(column, row), column->size);
    return 0;
}

/* A queued spawn has its sparse components among its columns. */
static uint64_t pack_components(struct pack *pack, tw_entity entity)
{
    const struct store *store = pack->saver.store;
    const entity_record record = entities_find(&store->entities, entity);
    const struct table *table = store_table_of(store, record);
    uint64_t sum = 0;

    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct column *column = &table->columns[i];

        if (column->is_switch || column->type->builtin || column->type == store->types.ghost)
            continue;
        sum += pack_component(pack, entity, column, record_row(record));
    }
    for (size_t i = 0; i < store->pools.list.count; i++) {
        const struct pool *pool = store->pools.list.items[i];
        const uint32_t place = pool_place(pool, entity.index);

        if (!place || table_column(table, pool->type))
            continue;
        sum += pack_component(pack, entity, pool_column(pool), place - 1);
    }
    write_number(&pack->saver.out, NO_MORE_COMPONENTS);
    return sum;
}

static void pack_states(struct pack *pack)
{
    const tw_world *world = pack->keys.tw->world;
    struct writer *out = &pack->saver.out;

    for (size_t owner = 0; owner < world->contexts.count && writer_ok(out); owner++) {
        const tw_context *plugin = world->contexts.items[owner];
        const tw_type *layout = plugin->state_layout;

        if (!layout || !layout->field_count)
            continue;

        char *copy = memory_duplicate(plugin->state, layout->bytes);
        if (!copy) {
            error_no_memory(out->error);
            return;
        }
        keys_translate(&pack->keys, TO_KEYS, layout, copy, 1);
        write_text(out, plugin->author->plugin);
        save_record(&pack->saver, layout, copy);
        memory_free(copy);
    }
    write_text(out, NULL);
}

struct reference_writer {
    struct redirection redirection;
    struct pack *pack;
};

static tw_entity pack_reference(struct redirection *redirection, tw_entity entity)
{
    struct pack *pack = ((struct reference_writer *)redirection)->pack;

    write_number(&pack->saver.out, entity_key(entity));
    write_number(&pack->saver.out, keys_key_of(&pack->keys, entity));
    return entity;
}

static void pack_prefab_references(struct pack *pack)
{
    struct reference_writer writer = {{.target = pack_reference}, pack};

    if (!scene_list_redirect(scenes_of(pack->keys.tw->world), &writer.redirection))
        error_no_memory(pack->saver.out.error);
    write_number(&pack->saver.out, 0);
}

static uint64_t key_of_relative(const struct pack *pack, uint32_t index)
{
    return index ? keys_key_of(&pack->keys, entities_at(&pack->saver.store->entities, index))
                 : TW_KEY_NULL;
}

static void pack_entity(struct pack *pack, tw_entity entity)
{
    const struct store *store = pack->saver.store;
    struct writer *out = &pack->saver.out;

    if (!store_is_alive(store, entity) || index_is_local(entity.index)) {
        error_set(out->error, TW_MISUSE, "entity %u:%u is local, or not alive", entity.index,
                  entity.generation);
        return;
    }

    const struct tree_node node = hierarchy_get(&store->hierarchy, entity.index);
    const char *name = names_get(&store->names, entity.index);
    const uint64_t key = keys_key_of(&pack->keys, entity);
    const uint64_t parent = key_of_relative(pack, node.parent);

    write_bytes(out, &key, sizeof key);
    write_number(out, parent);
    write_text(out, name);

    const uint64_t components = pack_components(pack, entity);
    if (key == TW_KEY_GLOBAL) {
        pack_states(pack);
        pack_prefab_references(pack);
    }
    if (pack->hashes) {
        const uint64_t parts[] = {key, parent, key_of_relative(pack, node.previous), components};

        pack->checksum += XXH3_64bits_withSeed(parts, sizeof parts, name ? hash_text(name, 0) : 0);
    }
}

/* Those that are packed together, such as the entities along a border, seldom lie together. */
static void fetch_row(const struct store *store, tw_entity entity)
{
    const entity_record record = entities_find(&store->entities, entity);
    const struct table *table = store_table_of(store, record);

    for (uint32_t i = 0; i < table->column_count; i++) {
        if (table->columns[i].size)
            __builtin_prefetch(column_at(&table->columns[i], record_row(record)));
    }
}

tw_status tw_pack_entities(tw_context *tw, const tw_packer *packer, const tw_entity *entities,
                           size_t count, uint64_t *checksum)
{
    byte_array bytes = {0};
    struct error error;
    struct pack pack = {.hashes = checksum != NULL};

    if (!keys_begin(&pack.keys, tw, packer, IN_JOB, __func__))
        return TW_MISUSE;
    if (!pack.keys.packer.key_of || (count && !entities))
        return calls_misuse(context_calls(tw), __func__, "key_of or the entities are null");
    error.status = TW_OK;
    pack.saver = (struct saver){.out = {&bytes, &error},
                                .purpose = FOR_FILE,
                                .store = changes_store(&tw->world->changes),
                                .calls = context_calls(tw)};
    saver_begin(&pack.saver);
    write_number(&pack.saver.out, count);
    for (size_t i = 0; i < count && !error.status; i++) {
        if (i + FETCH_AHEAD < count)
            fetch_row(pack.saver.store, entities[i + FETCH_AHEAD]);
        pack_entity(&pack, entities[i]);
    }
    if (!error.status && pack.keys.packer.write &&
        !pack.keys.packer.write(pack.keys.packer.data, bytes.items, bytes.count))
        error_set(&error, TW_FAILED, "the packed entities could not be written");
    saver_end(&pack.saver);
    saver_free(&pack.saver);
    last_runs_free(&pack.runs);
    array_free(&bytes);
    if (checksum)
        *checksum += pack.checksum;
    return error.status ? context_fail(tw, __func__, &error) : TW_OK;
}
