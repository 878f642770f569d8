/* Side tables: data about entities that is kept beside the archetype tables, such as their names.
 * The store lets each forget the dead, and takes it into snapshots and checksums. */
#pragma once
#include "base/array.h"

#include <tickwell/core.h>

struct incoming_store;
struct loader;
struct saver;
struct side_table;
struct store;

struct side_table_kind {
    /* Drops what it has on entities whose lives end. Cannot fail. May be null. */
    void (*forget)(struct side_table *side, const tw_entity *dead, size_t count);
    /* Drops everything; it may keep its memory. */
    void (*clear)(struct side_table *side);
    void (*compact)(struct side_table *side);
    void (*free)(struct side_table *side);

    /* Its share of the checksum, which may depend on no order but one that users can see. Null if
     * it has none. */
    uint64_t (*hash)(const struct side_table *side);
    bool is_hashed_empty;

    /* Writes the body of its section. */
    void (*save)(const struct side_table *side, struct saver *saver);
    /* Reads and checks a section, and reserves what it needs, changing nothing that can be seen.
     * `rows` says which entities there will be. */
    bool (*load)(struct side_table *side, struct loader *loader, const struct incoming_store *rows);
    /* Follows every load: takes what was read in place of its contents, which cannot fail, or drops
     * it. */
    void (*end_load)(struct side_table *side, bool placed);
};

/* The first member of each kind's own struct. */
struct side_table {
    const struct side_table_kind *kind;
    const char *name; /* of its section, and of its share of the checksum */
    struct store *store;
    size_t count; /* of its entries: while that is zero, it costs nothing */
    bool is_loading;
};

/* Adds one whose kind and name are set. False without memory. */
bool side_tables_add(struct store *store, struct side_table *side);

/* No side table hears of local entities, which have only names and parents. */
void side_tables_forget(struct store *store, const tw_entity *dead, size_t count);
void side_tables_clear(const struct store *store);
void side_tables_compact(const struct store *store);
void side_tables_free(struct store *store);

/* A named section for each that is not empty. Those that a snapshot lacks are empty after it is
 * placed. */
void side_tables_save(struct saver *saver);
bool side_tables_load(struct loader *loader, const struct incoming_store *rows);
void side_tables_end_load(const struct store *store, bool placed);
