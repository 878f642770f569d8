#include "store/readers.h"

#include "store/store.h"

_Static_assert(TW_READERS_ <= 64, "each has a bit");
_Static_assert(
    (int)TW_ROW_BITS_ == ROW_BITS && (int)TW_SLOT_SHIFT_ == SLOT_SHIFT &&
        (int)TW_GENERATION_SHIFT_ == GENERATION_SHIFT && (int)TW_PAGE_BITS_ == POOL_PAGE_BITS,
    "records and pages are lent as they are; another layout needs a copy, or lends none");

void readers_recall(struct readers *readers)
{
    for (; readers; readers = readers->next) {
        for (; readers->lent; readers->lent &= readers->lent - 1)
            readers->all[__builtin_ctzll(readers->lent)] = (tw_reader_){0};
    }
}

void readers_enlist(struct readers *readers, struct store *store)
{
    if (readers->is_listed)
        return;
    readers->is_listed = true;
    readers->next = store->entities.readers;
    store->entities.readers = readers;
}

/* A tag has no values, but must not look absent. */
static const char *values_of(const struct column *column)
{
    return column->size ? column->data : (const char *)column->type;
}

static void set_entries(const struct table *table, bool present)
{
    for (uint32_t i = 0; table->slot && i < table->column_count; i++) {
        const struct column *column = &table->columns[i];
        struct type *type = column->type;

        if (table->slot < type->values_by_slot.count && !column->is_switch) {
            type->values_by_slot.items[table->slot] = present ? values_of(column) : NULL;
            type->knows_main_slot = false;
            readers_recall(table->store->entities.readers);
        }
    }
    if (table->is_pool)
        readers_recall(table->store->entities.readers);
}

void readers_enter_table(const struct table *table)
{
    struct store *store = table->store;

    if (UNLIKELY(table->is_ghost) && table->slot &&
        (!store->first_ghost_slot || table->slot < store->first_ghost_slot)) {
        store->first_ghost_slot = table->slot;
        readers_recall(store->entities.readers);
    }
    set_entries(table, true);
}

void readers_leave_table(const struct table *table)
{
    set_entries(table, false);
}

/* The slot of a table that has nearly all of a type's rows, or zero. With a smaller share, the
 * test for that table would be mispredicted too often to pay. */
static uint32_t find_main_slot(const struct store *store, const struct type *type)
{
    enum { MOST_SEARCHED = 256, OTHERS_ONE_IN = 16 };
    const size_t slots = type->values_by_slot.count;
    size_t total = 0;
    size_t most = 0;
    uint32_t best = 0;

    for (uint32_t slot = 1; slots <= MOST_SEARCHED && slot < slots; slot++) {
        const size_t rows =
            type->values_by_slot.items[slot] ? store->by_slot.items[slot]->count : 0;

        total += rows;
        best = rows > most ? slot : best;
        most = larger(most, rows);
    }
    return total - most <= total / OTHERS_ONE_IN ? best : 0;
}

void readers_prepare(struct store *store, struct type *type)
{
    const size_t known = type->values_by_slot.count;

    if (known < store->by_slot.count) {
        readers_recall(store->entities.readers);
        (void)array_extend(&type->values_by_slot, store->by_slot.count);
        type->knows_main_slot = false;
    }
    for (size_t slot = known; slot < type->values_by_slot.count; slot++) {
        const struct table *table = store->by_slot.items[slot];
        const struct column *column = table ? table_column(table, type) : NULL;

        type->values_by_slot.items[slot] = column ? values_of(column) : NULL;
    }
    if (type->pool)
        (void)pool_reserve_indices(type->pool, NULL, 0, store->entities.records.count);
    if (!type->knows_main_slot)
        type->main_slot = find_main_slot(store, type);
    type->knows_main_slot = true;
}

void readers_lend(struct readers *readers, const struct store *store, const tw_type *descriptor,
                  struct type *type, bool may_get, bool with_ghosts)
{
    const size_t at = tw_reader_index_(descriptor);
    const struct pool *pool = type->pool;
    const size_t slots = type->values_by_slot.count;
    const struct table *main = type->main_slot ? store->by_slot.items[type->main_slot] : NULL;
    const char *main_values = main && !pool && (with_ghosts || !main->is_ghost)
                                  ? type->values_by_slot.items[type->main_slot]
                                  : NULL;
    const entity_record main_place =
        main_values ? record_make(tw_null(), type->main_slot, 0) : RECORD_CHANGING;
    const size_t records = store->entities.records.count;

    readers->all[at] = (tw_reader_){
        .to_get = may_get ? descriptor : NULL,
        .to_test = descriptor,
        .records = store->entities.records.items,
        .bounds.record_count =
            (uint32_t)(pool ? smaller(records, pool->pages.count * POOL_PAGE) : records),
        .bounds.main_place = (uint32_t)(main_place >> ROW_BITS),
        .main_values = pool ? pool_column(pool)->data : main_values,
        .values = type->values_by_slot.items,
        .slot_count = with_ghosts ? slots : smaller(slots, store->first_ghost_slot),
        .pages = pool ? pool->pages.items : NULL,
    };
    readers->types[at] = type;
    readers->lent |= (uint64_t)1 << at;
}

void readers_end_job(struct readers *readers, struct store *store)
{
    for (uint64_t lent = readers->lent; lent; lent &= lent - 1)
        readers_prepare(store, readers->types[__builtin_ctzll(lent)]);
    readers_recall(readers);
}
