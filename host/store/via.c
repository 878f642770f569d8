#include "store/via.h"

#include "store/store.h"
#include "store/usage.h"

enum { KNOWN_TABLES = 16 };

/* Where the view's first row has a term's component. Its record is seldom in the cache, so only a
 * sparse type goes by that. */
static struct cell first_cell(const struct view *view, uint32_t term)
{
    const struct type *type = view->query->terms.items[term].type;

    if (view->off >> term & 1)
        return (struct cell){0};
    return type->pool ? store_find(view->query->store, *view->batch.entities, type)
                      : (struct cell){table_column(view->table, type), (uint32_t)view->row};
}

static tw_entity target_at(struct targets targets, size_t i)
{
    return entity_load((const void *)(targets.first + i * targets.stride));
}

/* Those of `count` of the view's rows from `first` on. `parents` has room for a block. */
static struct targets targets_of(const struct view *view, const struct via_term *via, size_t first,
                                 size_t count, tw_entity *parents)
{
    static const tw_entity nobody;
    const struct store *store = view->query->store;

    if (via->link) {
        const struct cell cell = first_cell(view, via->link_term);

        if (!cell.column)
            return (struct targets){(const char *)&nobody, 0, 0};

        const struct pool *pool = cell.column->type->pool;
        return (struct targets){column_at(cell.column, cell.row + first) + via->link_offset,
                                cell.column->size,
                                (pool ? pool->table : view->table)->count - cell.row - first - 1};
    }
    for (size_t i = 0; i < count; i++)
        parents[i] = store_parent(store, view->batch.entities[first + i].index);
    return (struct targets){(const char *)parents, sizeof *parents, 0};
}

/* Where the target has the component, if it is alive, submitted and has that switched on. */
static struct cell cell_of(const struct store *store, tw_entity target, const struct type *type)
{
    const struct table *table = store_table_of(store, entities_find(&store->entities, target));
    const struct cell cell = store_find(store, target, type);

    return cell.column && table == table->home && !table->is_tombstone &&
                   !column_is_off(cell.column, cell.row)
               ? cell
               : (struct cell){0};
}

/* Tables whose every row is known to have the component, or to lack it, by the slot's low bits. */
struct known_tables {
    uint64_t with[KNOWN_TABLES];
    uint64_t without[KNOWN_TABLES];
    const char *values[KNOWN_TABLES];
    uint32_t count; /* of those with it */
    uint32_t only;  /* its slot, while that is one; else zero */
};

static NEVER_INLINE bool follow_one(const struct store *store, const struct type *type,
                                    tw_entity target, struct known_tables *known, char *value)
{
    const entity_record record = entities_find(&store->entities, target);
    const struct cell cell = cell_of(store, target, type);
    const uint32_t slot = record_slot(record);

    if (!type->pool && !(type->flags & TW_ENABLEABLE)) {
        (cell.column ? known->with : known->without)[slot % KNOWN_TABLES] = slot;
        if (cell.column) {
            known->values[slot % KNOWN_TABLES] = cell.column->data;
            known->only = known->count++ ? 0 : slot;
        }
    }
    if (value && cell.column)
        memory_copy_value(value, column_at(cell.column, cell.row), type->value_size);
    return cell.column != NULL;
}

/* Gives each target's record less its generation, so that a dead one's slot is MAX_SLOTS or more.
 * With nothing else in the loop, the processor waits for many records at once. */
static NEVER_INLINE void find_places(const struct entities *entities, struct targets targets,
                                     size_t count, entity_record *places)
{
    const entity_record *const records = entities->records.items;
    const size_t limit = entities->records.count;
    const char *const ahead = targets_ahead(targets, count);

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const tw_entity target = target_at(targets, i);

        __builtin_prefetch(ahead + i * targets.stride);
        places[i] = LIKELY(target.index < limit) && LIKELY(target.generation <= LAST_GENERATION)
                        ? records[target.index] ^ record_make(target, 0, 0)
                        : UINT64_MAX;
    }
}

/* Copies the values of up to a word of targets as if all were in the only known table, and gives a
 * bit for each that is not. No branch depends on a target, so scattered ones cost no more. */
ALWAYS_INLINE uint64_t follow_in_table(const struct known_tables *known,
                                       const entity_record *places, size_t count, char *values,
                                       size_t size)
{
    const entity_record first_row = record_make(tw_null(), known->only, 0);
    const char *const column = known->values[known->only % KNOWN_TABLES];
    uint64_t inside = 0;

#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;) {
        const entity_record row = places[i] - first_row;
        const uint64_t is_inside = row <= RECORD_ROW;

        inside = 2 * inside + is_inside;
        if (size)
            memcpy(values + i * size, column + (row & -is_inside) * size, size);
    }
    return ~inside;
}

/* Whether the target has the component. It copies `size` bytes of its value, or zeroes. */
ALWAYS_INLINE bool follow_any(const struct store *store, const struct type *type, tw_entity target,
                              entity_record place, struct known_tables *known, char *value,
                              size_t size)
{
    const uint64_t slot = place >> SLOT_SHIFT;

    if (known->with[slot % KNOWN_TABLES] == slot) {
        if (size)
            memcpy(value, known->values[slot % KNOWN_TABLES] + record_row(place) * size, size);
        return true;
    }
    if ((slot < MAX_SLOTS || index_is_local(target.index)) &&
        known->without[slot % KNOWN_TABLES] != slot &&
        follow_one(store, type, target, known, value))
        return true;
    if (size)
        memset(value, 0, size);
    return false;
}

/* Sets the bits of the targets that lack the component. It copies `size` bytes of each value. */
ALWAYS_INLINE void follow_sized(const struct store *store, const struct type *type,
                                struct targets targets, size_t count, uint64_t *lacking,
                                char *values, size_t size)
{
    entity_record places[VIA_BLOCK];
    struct known_tables known;

    find_places(&store->entities, targets, count, places);
    memset(&known, UINT8_MAX, offsetof(struct known_tables, values));
    known.count = known.only = 0;
    /* So that the first word has a table to go by. */
    if (count > 1)
        follow_one(store, type, target_at(targets, 0), &known, NULL);
    for (size_t first = 0; first < count; first += WORD_BITS) {
        const size_t rows = smaller(count - first, WORD_BITS);
        uint64_t left = first_bits(rows), lacks = 0;

        if (known.only)
            left &= follow_in_table(&known, places + first, rows,
                                    size ? values + first * size : NULL, size);
        for (; left; left &= left - 1) {
            const size_t i = first + (size_t)__builtin_ctzll(left);

            if (!follow_any(store, type, target_at(targets, i), places[i], &known,
                            size ? values + i * size : NULL, size))
                lacks |= left & -left;
        }
        lacking[first / WORD_BITS] = lacks;
    }
}

static NEVER_INLINE void note_ghosts(const tw_query *query, const struct via_term *via,
                                     struct targets targets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tw_entity target = target_at(targets, i);

        if (store_is_ghost(query->store, target)) {
            usage_note_read(query->store, via->type,
                            !via->is_excluded || (via->type->flags & TW_ENABLEABLE), query->author);
            return;
        }
    }
}

void via_follow(const struct view *view, const struct via_term *via, size_t first, size_t count,
                uint64_t *lacking, char *values)
{
    const struct store *store = view->query->store;
    tw_entity parents[VIA_BLOCK];
    const struct targets targets = targets_of(view, via, first, count, parents);

    if (UNLIKELY(store->first_ghost_slot))
        note_ghosts(view->query, via, targets, count);
    if (values) {
        WITH_CONSTANT_SIZE(via->type->value_size, size,
                           follow_sized(store, via->type, targets, count, lacking, values, size));
    } else {
        follow_sized(store, via->type, targets, count, lacking, NULL, 0);
    }
}

/* How many rows of the simulation a run will follow, or zero if only running it can tell. */
static size_t rows_to_follow(const tw_query *query)
{
    size_t rows = 0;

    if (query->changed | query->modified | query->enableable | query->sparse)
        return 0;
    for (size_t i = 0; i < query->tables.count - query->local_tables; i++)
        rows += query->tables.items[i]->count;
    return rows;
}

void via_prepare(const tw_query *query)
{
    const size_t rows = rows_to_follow(query);

    for (size_t i = 0; i < query->via.count; i++) {
        struct via_term *via = &query->via.items[i];
        const bool is_mut = query_terms_of(query, via->type) & query->writable;

        via_cache_fill(&via->cache, query->store, via->type,
                       via_gathers(via) ? via->type->value_size : 0, is_mut ? 0 : rows);
    }
}

void via_gather_block(const struct view *view, const struct via_term *via, size_t count,
                      uint64_t *lacking)
{
    const struct store *store = view->query->store;
    tw_entity parents[VIA_BLOCK];

    /* Only local entities can have local targets, which the cache lacks. */
    if (view->table->is_local || !via_cache_is_current(&via->cache, store)) {
        via_follow(view, via, 0, count, lacking, via_gathers(via) ? via->values.items : NULL);
        return;
    }

    const struct targets targets = targets_of(view, via, 0, count, parents);
    if (UNLIKELY(store->first_ghost_slot))
        note_ghosts(view->query, via, targets, count);
    via_cache_follow(&via->cache, targets, count, lacking, via->values.items);
}

void view_gather_via(const struct view *view, const struct via_term *via, char *values)
{
    uint64_t lacking[VIA_WORDS] = {0};

    for (size_t row = 0; row < view->batch.count; row += VIA_BLOCK)
        via_follow(view, via, row, smaller(view->batch.count - row, VIA_BLOCK), lacking,
                   values + row * via->type->value_size);
}
