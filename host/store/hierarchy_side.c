/* The hierarchy as a side table. In a snapshot, each list ends with a zero. */
#include "store/hashing.h"
#include "store/saved_store.h"

static void forget(struct side_table *side, const tw_entity *dead, size_t count)
{
    for (size_t i = 0; i < count; i++)
        hierarchy_remove(&side->store->hierarchy, dead[i].index);
}

static void clear(struct side_table *side)
{
    side->store->hierarchy.by_index.count = side->count = 0;
}

static void compact(struct side_table *side)
{
    hierarchy_compact(&side->store->hierarchy);
    array_free(&side->store->incoming_hierarchy.by_index);
}

static void free_both(struct side_table *side)
{
    array_free(&side->store->hierarchy.by_index);
    array_free(&side->store->hierarchy.local);
    array_free(&side->store->incoming_hierarchy.by_index);
}

static uint64_t hash(const struct side_table *side)
{
    const struct store *store = side->store;
    uint64_t sum = 0;

    for (uint32_t index = 0; index < store->hierarchy.by_index.count; index++) {
        const struct tree_node node = hierarchy_get(&store->hierarchy, index);
        if (node.parent)
            sum += hash_number((uint64_t)node.parent << 32 | node.previous,
                               entity_seed(entities_at(&store->entities, index), 0));
    }
    return sum;
}

static void save(const struct side_table *side, struct saver *saver)
{
    const struct hierarchy *hierarchy = &side->store->hierarchy;

    for (uint32_t parent = 0; parent < hierarchy->by_index.count; parent++) {
        uint32_t child = hierarchy_get(hierarchy, parent).first_child;

        if (!child)
            continue;
        write_number(&saver->out, parent);
        for (; child; child = hierarchy_get(hierarchy, child).next)
            write_number(&saver->out, child);
        write_number(&saver->out, 0);
    }
    write_number(&saver->out, 0);
}

static bool may_attach(const struct loader *loader, const struct incoming_store *incoming,
                       uint64_t child, uint64_t parent)
{
    const struct hierarchy *hierarchy = &loader->store->incoming_hierarchy;

    return incoming_is_alive(loader, incoming, parent) &&
           incoming_is_alive(loader, incoming, child) &&
           !hierarchy_get(hierarchy, (uint32_t)child).parent &&
           !hierarchy_would_cycle(hierarchy, (uint32_t)child, (uint32_t)parent);
}

static bool load(struct side_table *side, struct loader *loader, const struct incoming_store *rows)
{
    struct reader *in = &loader->in;

    for (uint64_t parent = read_number(in); parent; parent = read_number(in)) {
        for (uint64_t child = read_number(in); child; child = read_number(in)) {
            if (loader->purpose == FOR_FILE && !may_attach(loader, rows, child, parent))
                return reader_damaged(in, "its parents and children do not form trees");
            if (!hierarchy_attach(&side->store->incoming_hierarchy, (uint32_t)child,
                                  (uint32_t)parent))
                return reader_no_memory(in);
        }
    }
    return reader_ok(in);
}

static void end_load(struct side_table *side, bool placed)
{
    struct hierarchy *present = &side->store->hierarchy;
    struct hierarchy *incoming = &side->store->incoming_hierarchy;

    if (placed) {
        const struct hierarchy old = *present;

        present->by_index = incoming->by_index;
        present->side.count = incoming->side.count;
        present->revision++;
        incoming->by_index = old.by_index;
    }
    incoming->by_index.count = incoming->side.count = 0;
}

const struct side_table_kind hierarchy_kind = {
    .forget = forget,
    .clear = clear,
    .compact = compact,
    .free = free_both,
    .hash = hash,
    .is_hashed_empty = true,
    .save = save,
    .load = load,
    .end_load = end_load,
};
