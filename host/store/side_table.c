#include "store/side_table.h"

#include "store/loader.h"

bool side_tables_add(struct store *store, struct side_table *side)
{
    side->store = store;
    return array_push(&store->side_tables, side);
}

void side_tables_forget(struct store *store, const tw_entity *dead, size_t count)
{
    if (UNLIKELY(count && index_is_local(dead->index))) {
        for (size_t i = 0; i < count; i++) {
            names_set(&store->names, dead[i].index, NULL);
            hierarchy_remove(&store->hierarchy, dead[i].index);
        }
        return;
    }
    for (size_t i = 0; i < store->side_tables.count; i++) {
        struct side_table *side = store->side_tables.items[i];

        if (side->count && side->kind->forget)
            side->kind->forget(side, dead, count);
    }
}

void side_tables_clear(const struct store *store)
{
    for (size_t i = 0; i < store->side_tables.count; i++)
        store->side_tables.items[i]->kind->clear(store->side_tables.items[i]);
}

void side_tables_compact(const struct store *store)
{
    for (size_t i = 0; i < store->side_tables.count; i++)
        store->side_tables.items[i]->kind->compact(store->side_tables.items[i]);
}

void side_tables_free(struct store *store)
{
    for (size_t i = 0; i < store->side_tables.count; i++)
        store->side_tables.items[i]->kind->free(store->side_tables.items[i]);
    array_free(&store->side_tables);
}

void side_tables_save(struct saver *saver)
{
    for (size_t i = 0; i < saver->store->side_tables.count; i++) {
        const struct side_table *side = saver->store->side_tables.items[i];

        if (!side->count)
            continue;
        write_text(&saver->out, side->name);

        const size_t start = write_section_start(&saver->out);
        side->kind->save(side, saver);
        write_section_end(&saver->out, start);
    }
    write_text(&saver->out, NULL);
}

static bool load(struct side_table *side, struct loader *loader, const struct incoming_store *rows)
{
    side->is_loading = true;
    return side->kind->load(side, loader, rows);
}

static struct side_table *find(const struct store *store, const char *name)
{
    for (size_t i = 0; i < store->side_tables.count; i++) {
        if (strcmp(store->side_tables.items[i]->name, name) == 0)
            return store->side_tables.items[i];
    }
    return NULL;
}

static bool load_section(const char *name, struct loader *loader, const struct incoming_store *rows)
{
    struct side_table *side = find(loader->store, name);
    const struct reader body = read_section(&loader->in);
    const struct reader rest = loader->in;

    if (!reader_ok(&rest))
        return false;
    if (!side)
        return loader_drop(loader, "the section \"%s\" (this world has no use for it)", name);
    if (side->is_loading)
        return reader_damaged(&loader->in, "it has the section \"%s\" twice", name);
    loader->in = body;
    if (load(side, loader, rows) && loader->in.at != loader->in.end)
        reader_damaged(&loader->in, "its section \"%s\" has bytes left over", name);
    loader->in = rest;
    return reader_ok(&rest);
}

bool side_tables_load(struct loader *loader, const struct incoming_store *rows)
{
    struct store *store = loader->store;

    /* Version 1 has the bodies of these two, and nothing around them. */
    if (loader->version == 1)
        return load(&store->names.side, loader, rows) && load(&store->hierarchy.side, loader, rows);
    for (const char *name = NULL; (name = read_optional_text(&loader->in));) {
        if (!load_section(name, loader, rows))
            return false;
    }
    return reader_ok(&loader->in);
}

void side_tables_end_load(const struct store *store, bool placed)
{
    for (size_t i = 0; i < store->side_tables.count; i++) {
        struct side_table *side = store->side_tables.items[i];

        if (side->is_loading)
            side->kind->end_load(side, placed);
        else if (placed)
            side->kind->clear(side);
        side->is_loading = false;
    }
}
