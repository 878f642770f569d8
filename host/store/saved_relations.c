/* Names and parents in a snapshot. Each list ends with a zero. */
#include "store/saved_store.h"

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

void save_relations(struct saver *saver)
{
    const struct hierarchy *hierarchy = &saver->store->hierarchy;

    write_names(&saver->out, &saver->store->names);
    for (uint32_t parent = 0; hierarchy->child_count && parent < hierarchy->by_index.count;
         parent++) {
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

/* Names seldom change between a snapshot and its restore, and rebuilding them allocates. */
static bool skip_unchanged_names(struct loader *loader)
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

static bool load_names(struct loader *loader, struct incoming_store *incoming)
{
    struct reader *in = &loader->in;

    incoming->keeps_names = loader->purpose != FOR_FILE && skip_unchanged_names(loader);
    if (incoming->keeps_names)
        return true;
    for (const char *text = read_optional_text(in); text; text = read_optional_text(in)) {
        for (uint64_t place = read_number(in); place; place = read_number(in)) {
            if (!*text || !incoming_is_alive(loader, incoming, place - 1))
                return reader_damaged(in, "a name is empty, or its entity is not alive");
            if (!names_set(&incoming->names, (uint32_t)(place - 1), text))
                return reader_no_memory(in);
        }
    }
    return reader_ok(in);
}

static bool may_attach(const struct loader *loader, const struct incoming_store *incoming,
                       uint64_t child, uint64_t parent)
{
    const struct hierarchy *hierarchy = &incoming->hierarchy;

    return incoming_is_alive(loader, incoming, parent) &&
           incoming_is_alive(loader, incoming, child) &&
           !hierarchy_get(hierarchy, (uint32_t)child).parent &&
           !hierarchy_would_cycle(hierarchy, (uint32_t)child, (uint32_t)parent);
}

bool load_relations(struct loader *loader, struct incoming_store *incoming)
{
    struct reader *in = &loader->in;

    if (!load_names(loader, incoming))
        return false;
    for (uint64_t parent = read_number(in); parent; parent = read_number(in)) {
        for (uint64_t child = read_number(in); child; child = read_number(in)) {
            if (loader->purpose == FOR_FILE && !may_attach(loader, incoming, child, parent))
                return reader_damaged(in, "its parents and children do not form trees");
            if (!hierarchy_attach(&incoming->hierarchy, (uint32_t)child, (uint32_t)parent))
                return reader_no_memory(in);
        }
    }
    return reader_ok(in);
}

void place_relations(struct store *store, struct incoming_store *incoming)
{
    const struct hierarchy hierarchy = store->hierarchy;
    const struct names names = store->names;

    store->hierarchy = incoming->hierarchy;
    incoming->hierarchy = hierarchy;
    if (!incoming->keeps_names) {
        store->names = incoming->names;
        incoming->names = names;
    }
}
