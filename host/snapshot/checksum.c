/* Each value is hashed on its own, seeded by its entity and its component's name, and the hashes
 * are added up. So neither ids, nor the tables that transient components split rows into, count. */
#include "snapshot/checksum.h"

#include "reflect/packing.h"
#include "store/hashing.h"

#include <math.h>
#include <tickwell/snapshots.h>

enum { BLOCK_BYTES = 8192 };

/* Brings the values of one layout into the form that is hashed. Zeroed is unprepared. */
struct packer {
    struct packing packing;
    char *block;
    size_t block_rows;
    uint64_t key;
};

static bool packer_prepare(struct packer *packer, const tw_type *layout, const char *name)
{
    if (!packing_plan(&packer->packing, layout))
        return false;
    packer->key = hash_text(name, 0);
    packer->block_rows = BLOCK_BYTES / larger(packer->packing.layout->bytes, 1) + 1;
    packer->block = memory_aligned(packer->block_rows, packer->packing.layout->bytes);
    return packer->block != NULL;
}

static void packer_free(struct packer *packer)
{
    packing_free(&packer->packing);
    memory_free(packer->block);
}

/* The sign and payload of a NaN depend on the compiler. */
static void unify_nans(char *values, size_t stride, size_t count, uint32_t kind)
{
    for (char *at = values; kind == TW_FLOAT && at < values + count * stride; at += stride) {
        float single = 0;

        memcpy(&single, at, sizeof single);
        if (UNLIKELY(isnan(single)))
            memset(at, UINT8_MAX, sizeof single);
    }
    for (char *at = values; kind == TW_DOUBLE && at < values + count * stride; at += stride) {
        double real = 0;

        memcpy(&real, at, sizeof real);
        if (UNLIKELY(isnan(real)))
            memset(at, UINT8_MAX, sizeof real);
    }
}

/* Fills the block from at most `block_rows` values. */
static void pack(const struct packer *packer, const char *values, size_t count)
{
    const tw_type *packed = packer->packing.layout;

    conversion_run(&packer->packing.conversion, packer->block, values, count);
    for (uint32_t i = 0; i < packed->field_count; i++) {
        const tw_field *field = &packed->fields[i];
        const size_t element = tw_kind_size((tw_kind)field->kind);

        if (field->kind != TW_FLOAT && field->kind != TW_DOUBLE)
            continue;
        for (size_t at = field->offset; at < field->offset + field->bytes; at += element)
            unify_nans(packer->block + at, packed->bytes, count, field->kind);
    }
}

static uint64_t hash_rows(const struct packer *packer, const struct table *table,
                          const struct column *column)
{
    const size_t size = packer->packing.layout->bytes;
    uint64_t sum = 0;

    for (size_t first = 0; first < table->count; first += packer->block_rows) {
        const size_t count = smaller(packer->block_rows, table->count - first);

        if (size)
            pack(packer, column_at(column, first), count);
        for (size_t i = 0; i < count; i++)
            sum += XXH3_64bits_withSeed(packer->block + i * size, size,
                                        entity_seed(table->entities[first + i], packer->key));
    }
    return sum;
}

static uint64_t hash_items(const struct packer *packer, const char *items, size_t count,
                           uint64_t seed)
{
    uint64_t hash = hash_number(count, seed);

    for (size_t first = 0; first < count; first += packer->block_rows) {
        const size_t rows = smaller(packer->block_rows, count - first);

        pack(packer, items + first * packer->packing.conversion.from->bytes, rows);
        hash = XXH3_64bits_withSeed(packer->block, rows * packer->packing.layout->bytes, hash);
    }
    return hash;
}

static uint64_t hash_buffers(const struct packer *packer, const struct table *table,
                             const struct column *column)
{
    uint64_t sum = 0;

    for (size_t row = 0; row < table->count; row++) {
        const struct buffer *buffer = (const void *)column_at(column, row);
        sum += hash_items(packer, buffer->items, buffer->count,
                          entity_seed(table->entities[row], packer->key));
    }
    return sum;
}

static uint64_t hash_switches(const struct table *table, const struct column *switches,
                              uint64_t key)
{
    uint64_t sum = 0;

    for (size_t row = 0; row < table->count; row++) {
        if (switches->data[row])
            sum += hash_number(entity_key(table->entities[row]), key);
    }
    return sum;
}

/* One in a chain of the tables that have rows and a component. A chain's head has no table. */
struct holder {
    const struct table *table;
    struct holder *next;
};

/* Null for a slot whose rows do not count. */
static const struct table *hashed_table(const struct store *store, size_t slot)
{
    const struct table *table = store->by_slot.items[slot];

    return table && !table->is_local ? table : NULL;
}

static bool is_hashed(const struct store *store, const struct type *type)
{
    return type && type->in_use && !(type->flags & TW_TRANSIENT) && type != store->global;
}

/* A block that starts with a head for each type id, for memory_free. Null without memory. */
static struct holder *find_holders(const struct store *store)
{
    size_t count = store->types.by_id.count;

    for (size_t slot = 0; slot < store->by_slot.count; slot++) {
        const struct table *table = hashed_table(store, slot);
        count += table && table->count ? table->column_count : 0;
    }

    struct holder *heads = memory_zeroed(count, sizeof *heads);
    for (size_t slot = 0; heads && slot < store->by_slot.count; slot++) {
        const struct table *table = hashed_table(store, slot);

        for (uint32_t i = 0; table && table->count && i < table->column_count; i++) {
            struct holder *head = &heads[table->columns[i].type->id];

            if (table->columns[i].is_switch)
                continue;
            heads[--count] = (struct holder){table, head->next};
            head->next = &heads[count];
        }
    }
    return heads;
}

static uint64_t hash_column(const struct packer *packer, const struct table *table,
                            const struct type *type)
{
    const struct column *column = table_column(table, type);
    const uint64_t sum = type->flags & TW_BUFFER ? hash_buffers(packer, table, column)
                                                 : hash_rows(packer, table, column);

    return type->flags & TW_ENABLEABLE ? sum + hash_switches(table, column + 1, packer->key) : sum;
}

/* False without memory. */
static bool hash_component(const struct holder *first, const struct type *type, uint64_t *sum)
{
    struct packer packer = {0};
    const bool prepared = packer_prepare(&packer, &type->layout, type->layout.name);

    for (const struct holder *holder = first; prepared && holder; holder = holder->next)
        *sum += hash_column(&packer, holder->table, type);
    packer_free(&packer);
    return prepared;
}

static uint64_t hash_entities(const struct store *store)
{
    uint64_t sum = 0;

    for (size_t slot = 0; slot < store->by_slot.count; slot++) {
        const struct table *table = hashed_table(store, slot);

        for (size_t row = 0; table && !table->is_pool && row < table->count; row++)
            sum += hash_number(entity_key(table->entities[row]), 0);
    }
    return sum;
}

static bool hash_state(const tw_context *plugin, uint64_t *hash)
{
    struct packer packer = {0};
    const bool prepared = packer_prepare(&packer, plugin->state_layout, plugin->author->plugin);

    if (prepared)
        *hash = hash_items(&packer, plugin->state, 1, packer.key);
    packer_free(&packer);
    return prepared;
}

static bool add_part(uint64_t *checksum, checksum_parts *parts, struct checksum_part part)
{
    *checksum += hash_number(part.value, hash_text(part.name, part.is_state));
    return !parts || array_push(parts, part);
}

/* Leaves out those that no entity has. */
static bool add_components(const struct store *store, uint64_t *checksum, checksum_parts *parts)
{
    struct holder *heads = find_holders(store);
    bool done = heads != NULL;

    for (size_t id = 0; done && id < store->types.by_id.count; id++) {
        const struct type *type = store->types.by_id.items[id];
        uint64_t sum = 0;

        if (heads[id].next && is_hashed(store, type))
            done = hash_component(heads[id].next, type, &sum) &&
                   add_part(checksum, parts, (struct checksum_part){type->layout.name, false, sum});
    }
    memory_free(heads);
    return done;
}

bool world_checksum(tw_world *world, uint64_t *checksum, checksum_parts *parts)
{
    const struct store *store = &world->store;

    *checksum = 0;
    if (parts)
        parts->count = 0;

    bool done = add_part(checksum, parts,
                         (struct checksum_part){"(entities)", false, hash_entities(store)});
    for (size_t i = 0; done && i < store->side_tables.count; i++) {
        const struct side_table *side = store->side_tables.items[i];

        if (side->kind->hash && (side->count || side->kind->is_hashed_empty))
            done = add_part(checksum, parts,
                            (struct checksum_part){side->name, false, side->kind->hash(side)});
    }
    done = done && add_components(store, checksum, parts);
    for (size_t owner = 0; done && owner < world->contexts.count; owner++) {
        const tw_context *plugin = world->contexts.items[owner];
        uint64_t hash = 0;

        if (plugin->state_layout && plugin->state_layout->field_count)
            done = hash_state(plugin, &hash) &&
                   add_part(checksum, parts,
                            (struct checksum_part){plugin->author->plugin, true, hash});
    }
    return done;
}

uint64_t tw_checksum(tw_context *tw)
{
    uint64_t checksum = 0;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__))
        return 0;
    if (world_checksum(tw->world, &checksum, NULL))
        return checksum;
    calls_no_memory(context_calls(tw), __func__);
    return 0;
}

uint64_t tw_component_checksum(tw_context *tw, tw_id id)
{
    const struct store *store = &tw->world->store;
    struct packer packer = {0};
    uint64_t sum = 0;

    if (!calls_allow(context_calls(tw), IN_JOB, __func__) || id >= store->types.by_id.count)
        return 0;

    const struct type *type = store->types.by_id.items[id];
    if (!is_hashed(store, type))
        return 0;

    const bool prepared = packer_prepare(&packer, &type->layout, type->layout.name);
    for (size_t slot = 0; prepared && slot < store->by_slot.count; slot++) {
        const struct table *table = hashed_table(store, slot);

        if (table && table->count && table_column(table, type))
            sum += hash_column(&packer, table, type);
    }
    packer_free(&packer);
    if (!prepared)
        calls_no_memory(context_calls(tw), __func__);
    return sum;
}
