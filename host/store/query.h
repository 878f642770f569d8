/* Parsed queries, and which tables they match. A mask has a bit per term. */
#pragma once
#include "store/via_cache.h"

enum { MAX_TERMS = 64 };

enum query_kind {
    QUERY_OBJECT, /* made by tw_query_new; cached, and freed with its owner */
    QUERY_SYSTEM, /* cached; its maker frees it, as for the kinds below */
    QUERY_SCOPE,  /* matches archetypes only, ignoring switches */
    QUERY_EXACT   /* a scope that lists one archetype */
};

struct term {
    const char *name;
    struct type *type;
    /* The descriptor by which a batch was last allowed to read, and to write, its values. */
    const tw_type *read_as;
    const tw_type *written_as;
};

/* `Health via Target.who`, or `via parent`. The link's own component is an ordinary term. */
struct via_term {
    const char *name;
    const char *link; /* null for the parent */
    bool is_excluded;
    bool is_optional;
    uint32_t link_term;
    uint32_t link_offset;
    struct type *type;
    byte_array values;      /* of a system's query: those of the block of rows in hand */
    const tw_type *read_as; /* the descriptor by which a batch was last allowed to read those */
    struct via_cache cache; /* only a system's query fills it */
};

struct tw_query {
    /* If cached: the tables that match and have rows, in the fixed order; and for each of them in
     * turn the column of each term, or null, which a batch would otherwise reach in several steps.
     */
    ARRAY(struct table *) tables;
    ARRAY(struct column *) columns;
    size_t local_tables;      /* how many of `tables`, the last, are local */
    ARRAY(struct term) terms; /* one per component named, in the order written */
    uint64_t changed;
    uint64_t modified;
    ARRAY(struct via_term) via;
    uint64_t enableable;
    uint64_t sparse;
    uint64_t with_columns; /* the terms that have values or switches */
    uint64_t required;
    uint64_t excluded;
    uint64_t writable;
    ARRAY(uint64_t) choices; /* a mask per `A | B` */
    /* Each table that matches, to the query's place in that table's list. It has the empty ones
     * too, and the lists above have room for all. */
    struct map matches;
    size_t place;    /* in the store's list */
    uint64_t serial; /* rises in order of creation */
    enum query_kind kind;
    bool cached;
    bool resolved;
    bool names_destroyed;
    bool names_ghost;
    bool needs_watched; /* the scope of an observer of TW_MODIFIED */
    bool needs_local;   /* it requires tw_local; known once it is parsed */
    struct author *author;
    struct store *store;
    char *text;
    char *words; /* the block that the terms' names point into */
};

/* Parses `text` and lists the query in the store. It matches nothing until it is resolved. */
tw_query *query_new(struct store *store, const char *text, enum query_kind kind,
                    struct author *author, struct error *error);
/* Looks the names up, again if it was resolved before, and finds the matching tables. */
tw_status query_resolve(tw_query *query, struct error *error);
/* A query that lists the tables of a scope, which is not cached itself. Null without memory. */
tw_query *query_cached_copy(const tw_query *scope, struct error *error);
/* Null is ignored. */
void query_free(tw_query *query);
/* Frees what the next run of a system would make again. */
void queries_compact(const struct store *store);
/* Puts the store's list in order of creation, which freeing a query disturbs. */
void queries_sort(const struct store *store);
void queries_drop_owner(struct store *store, owner_id owner);
void queries_forget_descriptors(struct store *store);

/* Whether rows of the table can match, if they also have the sparse terms `held`. For a scope that
 * means that they do. */
bool query_matches_with(const tw_query *query, const struct table *table, uint64_t held);

static inline bool query_matches(const tw_query *query, const struct table *table)
{
    return query_matches_with(query, table, 0);
}

/* The same for whichever sparse terms suit it best. */
static inline bool query_may_match(const tw_query *query, const struct table *table)
{
    return query_matches_with(query, table, table->is_local ? 0 : query->sparse & ~query->excluded);
}

/* The column of a term for rows of the table, which may be a pool's; or null. */
static inline struct column *query_column(const tw_query *query, const struct table *table,
                                          int term)
{
    const struct type *type = query->terms.items[term].type;

    return type->pool && !table->is_local ? pool_column(type->pool) : table_column(table, type);
}

/* Whether a row matches if it has the `present` terms, of which `unchanged` fail `changed`. */
bool query_accepts(const tw_query *query, uint64_t present, uint64_t unchanged);
/* The terms whose components the table has. A null table has none. */
uint64_t query_terms_in(const tw_query *query, const struct table *table);

/* The sparse terms whose components a live entity has. */
uint64_t query_sparse_terms_of(const tw_query *query, tw_entity entity);

/* The terms that name a type; zero if none does. */
static inline uint64_t query_terms_of(const tw_query *query, const struct type *type)
{
    uint64_t mask = 0;

    for (size_t i = 0; i < query->terms.count; i++)
        mask |= (uint64_t)(query->terms.items[i].type == type) << i;
    return mask;
}

/* Whether one of the plugin's query objects has a `modified` term. */
bool queries_ask_modified(const struct store *store, owner_id owner);

/* For the store: a new table joins the queries that match it, and is listed while it has rows. */
bool queries_add_table(struct store *store, struct table *table);
void queries_remove_table(const struct table *table);
void queries_list_table(struct table *table, bool has_rows);
