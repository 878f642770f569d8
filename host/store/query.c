#include "store/query.h"

#include "base/quoted.h"
#include "base/text.h"
#include "store/query_names.h"
#include "store/query_parse.h"

#include <stdlib.h>

static bool is_cached(const tw_query *query)
{
    return query->resolved && query->cached;
}

static tw_status name_query(const char *text, struct error *error)
{
    if (error->status == TW_NO_MEMORY)
        return TW_NO_MEMORY;
    quoted_note_wide_space(text, error);
    return error_prefix(error, "bad query \"%.500s\": ", text);
}

tw_query *query_new(struct store *store, const char *text, enum query_kind kind,
                    struct author *author, struct error *error)
{
    tw_query *query =
        array_reserve_more(&store->queries, 1) ? memory_zeroed(1, sizeof *query) : NULL;

    if (!query) {
        error_no_memory(error);
        return NULL;
    }
    *query = (tw_query){.place = store->queries.count,
                        .serial = store->queries_made++,
                        .kind = kind,
                        .cached = kind < QUERY_SCOPE,
                        .author = author,
                        .store = store,
                        .text = text_copy(text)};
    array_put(&store->queries, query);
    if (query->text ? query_parse(query, error) : error_no_memory(error)) {
        name_query(text, error);
        query_free(query);
        return NULL;
    }
    if (kind == QUERY_OBJECT && query->modified && !array_push(&store->asking_modified, query)) {
        error_no_memory(error);
        query_free(query);
        return NULL;
    }
    return query;
}

bool queries_ask_modified(const struct store *store, owner_id owner)
{
    for (size_t i = 0; i < store->asking_modified.count; i++) {
        if (store->asking_modified.items[i]->author->owner == owner)
            return true;
    }
    return false;
}

static void leave_tables(tw_query *query)
{
    for (const struct map_entry *match = NULL; (match = map_next(&query->matches, match));) {
        struct table *table = match->address;

        map_find(&array_last(&table->queries)->matches, match->key)->number = match->number;
        array_swap_remove(&table->queries, match->number);
    }
    map_clear(&query->matches);
    query->tables.count = query->columns.count = query->local_tables = 0;
    query->sparse = 0;
    query->resolved = false;
}

void query_free(tw_query *query)
{
    if (!query)
        return;
    leave_tables(query);
    array_last(&query->store->queries)->place = query->place;
    array_swap_remove(&query->store->queries, query->place);
    for (size_t i = query->modified ? query->store->asking_modified.count : 0; i-- > 0;) {
        if (query->store->asking_modified.items[i] == query)
            array_swap_remove(&query->store->asking_modified, i);
    }
    for (size_t i = 0; i < query->via.count; i++) {
        array_free(&query->via.items[i].values);
        via_cache_drop(&query->via.items[i].cache);
    }
    array_free(&query->via);
    map_free(&query->matches);
    array_free(&query->tables);
    array_free(&query->columns);
    array_free(&query->terms);
    array_free(&query->choices);
    memory_free(query->text);
    memory_free(query->words);
    memory_free(query);
}

static int compare_serials(const void *first, const void *second)
{
    const tw_query *a = *(tw_query *const *)first;
    const tw_query *b = *(tw_query *const *)second;

    return (a->serial > b->serial) - (a->serial < b->serial);
}

void queries_sort(const struct store *store)
{
    array_sort(&store->queries, compare_serials);
    for (size_t i = 0; i < store->queries.count; i++)
        store->queries.items[i]->place = i;
}

void queries_drop_owner(struct store *store, owner_id owner)
{
    for (size_t i = store->queries.count; i-- > 0;) {
        tw_query *query = store->queries.items[i];
        if (query->kind == QUERY_OBJECT && query->author->owner == owner)
            query_free(query);
    }
}

void queries_forget_descriptors(struct store *store)
{
    for (size_t q = 0; q < store->queries.count; q++) {
        const tw_query *query = store->queries.items[q];
        for (size_t i = 0; i < query->terms.count; i++)
            query->terms.items[i].read_as = query->terms.items[i].written_as = NULL;
        for (size_t i = 0; i < query->via.count; i++)
            query->via.items[i].read_as = NULL;
    }
}

static bool reserve_match(tw_query *query, struct table *table)
{
    const size_t matches = query->matches.count + 1;

    return array_reserve_more(&table->queries, 1) && map_reserve(&query->matches, matches) &&
           array_reserve(&query->tables, matches) &&
           array_reserve(&query->columns, matches * query->terms.count);
}

/* For the query at `place` in the table's list, after reserve_match. */
static void note_match(const struct table *table, size_t place)
{
    map_insert(&table->queries.items[place]->matches, (uintptr_t)table)->number = place;
}

/* For the table that has just been put at `place` in the list. */
static void list_columns(tw_query *query, size_t place)
{
    const size_t count = query->terms.count;
    struct column *columns[MAX_TERMS];

    for (size_t i = 0; i < count; i++)
        columns[i] = table_column(query->tables.items[place], query->terms.items[i].type);
    (void)array_splice(&query->columns, place * count, 0, columns, count, sizeof *columns);
}

static bool join_tables(tw_query *query)
{
    for (size_t i = 0; i < query->store->tables.count; i++) {
        struct table *table = query->store->tables.items[i];

        if (!query_may_match(query, table))
            continue;
        if (!reserve_match(query, table))
            return false;
        array_put(&table->queries, query);
        note_match(table, table->queries.count - 1);
        if (table->count)
            array_put(&query->tables, table);
        query->local_tables += table->count && table->is_local;
    }
    tables_sort(query->tables.items, query->tables.count);
    for (size_t place = 0; place < query->tables.count; place++)
        list_columns(query, place);
    return true;
}

static void note_storage(tw_query *query)
{
    for (size_t i = 0; i < query->terms.count; i++) {
        const struct type *type = query->terms.items[i].type;

        query->sparse |= (uint64_t)(type->pool && !query->needs_local) << i;
        query->with_columns |= (uint64_t)(type->value_size || (type->flags & TW_ENABLEABLE)) << i;
        if (type->pool && query->changed >> i & 1)
            type->pool->has_changed_term = true;
    }
}

tw_status query_resolve(tw_query *query, struct error *error)
{
    const struct store *store = query->store;

    leave_tables(query);
    query->enableable = query->with_columns = 0;
    query->names_destroyed = query->names_ghost = false;
    if (query_find_types(query, error))
        return name_query(query->text, error);
    for (size_t i = 0; i < query->terms.count; i++) {
        const struct term *term = &query->terms.items[i];

        if (query->kind < QUERY_SCOPE && (term->type->flags & TW_ENABLEABLE))
            query->enableable |= (uint64_t)1 << i;
        query->names_destroyed |= term->type == store->destroyed && !(query->excluded >> i & 1);
        query->names_ghost |= term->type == store->types.ghost && !(query->excluded >> i & 1);
    }
    if (query->names_ghost && query->writable) {
        error_set(error, TW_BAD_INPUT, "ghosts are read-only, so it can have no mut term");
        return name_query(query->text, error);
    }
    note_storage(query);
    query->resolved = true;
    if (is_cached(query) && !join_tables(query)) {
        leave_tables(query);
        return error_no_memory(error);
    }
    return TW_OK;
}

tw_query *query_cached_copy(const tw_query *scope, struct error *error)
{
    tw_query *copy = query_new(scope->store, scope->text, scope->kind, scope->author, error);

    if (!copy)
        return NULL;
    copy->cached = true;
    if (query_resolve(copy, error) == TW_OK)
        return copy;
    query_free(copy);
    return NULL;
}

uint64_t query_terms_in(const tw_query *query, const struct table *table)
{
    uint64_t mask = 0;

    for (size_t i = 0; table && i < query->terms.count; i++)
        mask |= (uint64_t)(table_column(table, query->terms.items[i].type) != NULL) << i;
    return mask;
}

uint64_t query_sparse_terms_of(const tw_query *query, tw_entity entity)
{
    uint64_t held = 0;

    for (uint64_t terms = query->sparse; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);

        held |= (uint64_t)(pool_place(query->terms.items[term].type->pool, entity.index) != 0)
                << term;
    }
    return held;
}

bool query_accepts(const tw_query *query, uint64_t present, uint64_t unchanged)
{
    const uint64_t satisfied = present & ~unchanged;

    if ((query->required & ~satisfied) || (query->excluded & present))
        return false;
    for (size_t i = 0; i < query->choices.count; i++) {
        if (!(query->choices.items[i] & satisfied))
            return false;
    }
    return true;
}

static bool names_all_of(const tw_query *query, const struct table *table)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct type *type = table->columns[i].type;
        if (type != query->store->global && type != query->store->types.stable_id &&
            !query_terms_of(query, type))
            return false;
    }
    return true;
}

bool query_matches_with(const tw_query *query, const struct table *table, uint64_t held)
{
    if (!query->resolved || (table->is_tombstone && !query->names_destroyed) ||
        (table->is_ghost && !query->names_ghost) ||
        (table->is_local && query->kind >= QUERY_SCOPE && !query->needs_local))
        return false;

    /* An excluded component that can be switched off rules out rows, not the table. */
    const uint64_t present =
        (query_terms_in(query, table) | held) & ~(query->excluded & query->enableable);
    if (table->is_global && !present)
        return false;
    return query_accepts(query, present, 0) &&
           (query->kind != QUERY_EXACT || names_all_of(query, table));
}

void queries_compact(const struct store *store)
{
    for (size_t q = 0; q < store->queries.count; q++) {
        const tw_query *query = store->queries.items[q];

        for (size_t i = 0; i < query->via.count; i++)
            via_cache_drop(&query->via.items[i].cache);
    }
}

bool queries_add_table(struct store *store, struct table *table)
{
    for (size_t i = 0; i < store->queries.count; i++) {
        tw_query *query = store->queries.items[i];

        if (!is_cached(query) || !query_may_match(query, table))
            continue;
        if (!reserve_match(query, table))
            return false;
        array_put(&table->queries, query);
    }
    for (size_t i = 0; i < table->queries.count; i++)
        note_match(table, i);
    return true;
}

void queries_remove_table(const struct table *table)
{
    for (size_t i = 0; i < table->queries.count; i++) {
        struct map *matches = &table->queries.items[i]->matches;
        map_erase(matches, map_find(matches, (uintptr_t)table));
    }
}

/* Where the table is, or belongs, in the query's list. */
static size_t place_of(const tw_query *query, const struct table *table)
{
    size_t low = 0;
    size_t high = query->tables.count;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (table_compare(query->tables.items[middle], table) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void queries_list_table(struct table *table, bool has_rows)
{
    for (size_t i = 0; i < table->queries.count; i++) {
        tw_query *query = table->queries.items[i];
        const size_t place = place_of(query, table);

        if (has_rows) {
            (void)array_insert(&query->tables, place, &table); /* has room for all matches */
            list_columns(query, place);
            query->local_tables += table->is_local;
        } else {
            query->local_tables -= table->is_local;
            array_remove(&query->tables, place);
            (void)array_splice(&query->columns, place * query->terms.count, query->terms.count,
                               NULL, 0, array_item_size(&query->columns));
        }
    }
}
