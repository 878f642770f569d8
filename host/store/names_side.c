/* Names as a side table. In a snapshot, each list ends with a zero. */
#include "store/hashing.h"
#include "store/saved_store.h"

static void forget(struct side_table *side, const tw_entity *dead, size_t count)
{
    struct names *names = &side->store->names;

    for (size_t i = 0; i < count; i++) {
        if (names_get(names, dead[i].index))
            names_set(names, dead[i].index, NULL);
    }
}

static void clear(struct side_table *side)
{
    names_free(&side->store->names);
}

static void compact(struct side_table *side)
{
    names_compact(&side->store->names);
    names_compact(&side->store->local_names);
}

static uint64_t hash(const struct side_table *side)
{
    const struct store *store = side->store;
    uint64_t sum = 0;

    for (uint32_t index = 0; index < store->names.by_index.count; index++) {
        const char *name = names_get(&store->names, index);
        if (name)
            sum += hash_text(name, entity_seed(entities_at(&store->entities, index), 0));
    }
    return sum;
}

static void write_names(struct writer *out, const struct names *names)
{
    const char *text = NULL;
    uint32_t oldest = 0;

    for (uint32_t index = 0; index < names->by_index.count; index++) {
        if (!names_get(names, index))
            continue;
        if (text != names_get(names, index)) {
            text = names_get(names, index);
            names_find(names, text, &oldest);
        }
        if (index != oldest)
            continue;
        write_text(out, text);
        for (uint32_t at = oldest, done = 0; !done; done = at == oldest) {
            write_number(out, (uint64_t)at + 1);
            at = names->by_index.items[at].next;
        }
        write_number(out, 0);
    }
    write_text(out, NULL);
}

static void save(const struct side_table *side, struct saver *saver)
{
    write_names(&saver->out, &side->store->names);
}

/* Names seldom change between a snapshot and its restore, and rebuilding them allocates. */
static bool skip_unchanged(struct loader *loader)
{
    struct error error;
    struct writer present = {&loader->scratch, &error};

    error.status = TW_OK;
    loader->scratch.count = 0;
    write_names(&present, &loader->store->names);

    const size_t size = loader->scratch.count;
    loader->scratch.count = 0;
    return writer_ok(&present) && size <= (size_t)(loader->in.end - loader->in.at) &&
           memcmp(loader->in.at, loader->scratch.items, size) == 0 &&
           read_bytes(&loader->in, size, 1);
}

static bool load(struct side_table *side, struct loader *loader, const struct incoming_store *rows)
{
    struct reader *in = &loader->in;

    if (loader->purpose != FOR_FILE && skip_unchanged(loader))
        return true;
    for (const char *text = read_optional_text(in); text; text = read_optional_text(in)) {
        for (uint64_t place = read_number(in); place; place = read_number(in)) {
            if (!*text || !incoming_is_alive(loader, rows, place - 1))
                return reader_damaged(in, "a name is empty, or its entity is not alive");
            if (!names_set(&side->store->incoming_names, (uint32_t)(place - 1), text))
                return reader_no_memory(in);
        }
    }
    side->store->names_are_incoming = true;
    return reader_ok(in);
}

static void end_load(struct side_table *side, bool placed)
{
    struct store *store = side->store;

    if (placed && store->names_are_incoming) {
        const struct names old = store->names;

        store->incoming_names.side = *side;
        store->incoming_names.local = old.local;
        store->names = store->incoming_names;
        store->names.side.count = store->names.oldest.count;
        store->incoming_names = old;
    }
    names_free(&store->incoming_names);
    store->names_are_incoming = false;
}

const struct side_table_kind names_kind = {
    .forget = forget,
    .clear = clear,
    .compact = compact,
    .free = clear,
    .hash = hash,
    .is_hashed_empty = true,
    .save = save,
    .load = load,
    .end_load = end_load,
};
