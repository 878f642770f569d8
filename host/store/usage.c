#include "store/usage.h"

#include "store/store.h"

bool usage_concerns(const struct store *store, const struct author *author)
{
    return store->types.ghost && !store_is_ghost_keeper(store, author);
}

void usage_note_write(const struct store *store, struct type *type, const struct author *author)
{
    if (!type->usage.writer && !(type->flags & TW_TRANSIENT) && usage_concerns(store, author)) {
        type->usage.first_write = store->turn;
        type->usage.writer = author;
    }
}

static bool is_noted(const struct store *store, const struct type *type)
{
    return __atomic_load_n(&type->usage.last_read, __ATOMIC_RELAXED) == store->turn;
}

/* All the jobs that run at one time store the same. */
static void note(const struct store *store, struct type *type, const struct author *author)
{
    if (is_noted(store, type))
        return;
    __atomic_store_n(&type->usage.reader, author, __ATOMIC_RELAXED);
    __atomic_store_n(&type->usage.last_read, store->turn, __ATOMIC_RELAXED);
}

static bool is_exempt(const struct store *store, const struct type *type,
                      const struct author *author)
{
    return store->step_part == BETWEEN_STEPS || (type && types_is_identity(&store->types, type)) ||
           !usage_concerns(store, author);
}

void usage_note_read(const struct store *store, struct type *type, bool of_value,
                     const struct author *author)
{
    if (is_exempt(store, type, author))
        return;
    note(store, store->types.ghost, author);
    if (of_value)
        note(store, type, author);
}

void usage_note_lookup(const struct store *store, struct type *type, const struct author *author)
{
    if (__atomic_load_n(&type->usage.last_lookup, __ATOMIC_RELAXED) == store->turn ||
        is_exempt(store, type, author))
        return;
    __atomic_store_n(&type->usage.looker, author, __ATOMIC_RELAXED);
    __atomic_store_n(&type->usage.last_lookup, store->turn, __ATOMIC_RELAXED);
}

void usage_note_reindex(const struct store *store, struct type *type)
{
    if (!type->usage.first_reindex)
        type->usage.first_reindex = store->turn;
}

/* Global and local entities have no ghosts, and nor has one that is still to be spawned. */
void usage_note_renaming(const struct store *store, tw_entity entity, const struct author *author)
{
    if (!store->types.stable_id)
        return;

    const struct table *table = store_table_of(store, entities_find(&store->entities, entity));
    if (table->home == table && !table->is_global && !index_is_local(entity.index))
        usage_note_write(store, store->types.stable_id, author);
}

void usage_note_name_read(const struct store *store, tw_entity entity, const struct author *author)
{
    if (store->types.stable_id && store_is_ghost(store, entity) && !is_exempt(store, NULL, author))
        note(store, store->types.stable_id, author);
}

/* Jobs may iterate queries of their own. */
static void note_listing(const struct store *store, struct type *type, bool of_value,
                         const struct author *author)
{
    usage_note_read(store, type, of_value, author);
    if (of_value && !is_exempt(store, type, author))
        __atomic_store_n(&type->usage.was_listed, true, __ATOMIC_RELAXED);
}

/* It counts without ghosts too, as one may be missing. What is built from the ghosts as the world
 * starts, such as a grid, is meant to show that moment. */
static bool lists_ghosts(const tw_query *query)
{
    return query->names_ghost && query->store->step_part == AMID_STEP;
}

void usage_note_matches(const tw_query *query, const struct author *author)
{
    if (!lists_ghosts(query))
        return;
    usage_note_read(query->store, NULL, false, author);
    for (uint64_t terms = query->enableable; terms; terms &= terms - 1)
        note_listing(query->store, query->terms.items[__builtin_ctzll(terms)].type, true, author);
}

void usage_note_query(const tw_query *query, const struct author *author)
{
    const struct store *store = query->store;
    const bool writes = query->writable && query->tables.count > query->local_tables;
    const bool reads = lists_ghosts(query);

    usage_note_matches(query, author);
    for (size_t i = 0; (writes || reads) && i < query->terms.count; i++) {
        struct type *type = query->terms.items[i].type;

        if (query->writable >> i & 1)
            usage_note_write(store, type, author);
        else if (reads)
            note_listing(store, type, query->with_columns >> i & 1, author);
    }
}

void usage_note_scope(const tw_query *scope, const struct author *author)
{
    for (uint64_t terms = scope->needs_local ? 0 : scope->writable; terms; terms &= terms - 1)
        usage_note_write(scope->store, scope->terms.items[__builtin_ctzll(terms)].type, author);
}

bool usage_knows_of_reads(const struct store *store, const struct type *type,
                          const struct author *author)
{
    return !store->first_ghost_slot || is_exempt(store, type, author) ||
           is_noted(store, type->value_size ? type : store->types.ghost);
}
