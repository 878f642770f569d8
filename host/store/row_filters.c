/* The terms that are decided row by row: `modified` and via. A run that the other terms match is
 * cut into stretches of modified rows, those into blocks, and the blocks into batches. */
#include "store/cursor.h"
#include "store/store.h"
#include "store/usage.h"

enum { WORD_BITS = 64, KNOWN_TABLES = 16, SKIPPED_AT_ONCE = 8 };

/* Moves the view past its rows and `skipped` more, and shows none. */
static void pass_over(struct cursor *cursor, size_t skipped)
{
    struct view *view = &cursor->view;

    view->row += view->batch.count + skipped;
    view->batch.entities += view->batch.count + skipped;
    view->batch.count = 0;
}

/* The terms that the view's rows have, switched on. */
static uint64_t terms_held(const struct cursor *cursor)
{
    const struct view *view = &cursor->view;
    const uint64_t sparse =
        view->query->sparse ? query_sparse_terms_of(view->query, *view->batch.entities) : 0;

    return (cursor->present | sparse) & ~view->off;
}

/* Where the view's first row has a term's component. */
static struct cell first_cell(const struct view *view, uint32_t term)
{
    const struct store *store = view->query->store;

    return view->off >> term & 1
               ? (struct cell){0}
               : store_find(store, *view->batch.entities, view->query->terms.items[term].type);
}

static const uint64_t *stamps_of(const struct view *view, int term)
{
    const struct cell cell =
        store_find(view->query->store, *view->batch.entities, view->query->terms.items[term].type);

    return column_stamps(column_copies(query_column(view->query, view->table, term)) + 1) +
           cell.row;
}

static size_t first_later(const uint64_t *stamps, size_t count, uint64_t since)
{
    size_t row = 0;

    for (; row + SKIPPED_AT_ONCE <= count; row += SKIPPED_AT_ONCE) {
        uint64_t signs = 0; /* times stay below 2 ^ 63 */

        for (size_t i = 0; i < SKIPPED_AT_ONCE; i++)
            signs |= since - stamps[row + i];
        if (signs >> (WORD_BITS - 1))
            break;
    }
    while (row < count && stamps[row] <= since)
        row++;
    return row;
}

/* The `modified` terms of a run that only some of its rows may pass. */
struct undecided {
    uint64_t held;
    uint64_t terms;
    const uint64_t *stamps[MAX_TERMS];
};

static bool is_modified(const struct cursor *cursor, const struct undecided *undecided, size_t row)
{
    uint64_t unchanged = cursor->unchanged;

    for (uint64_t terms = undecided->terms; terms; terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);

        unchanged |= (uint64_t)(undecided->stamps[term][row] <= cursor->changed_since) << term;
    }
    return query_accepts(cursor->view.query, undecided->held, unchanged);
}

/* Moves to the next stretch of the run, which may be empty at its end. */
static void take_stretch(struct cursor *cursor)
{
    const struct view *view = &cursor->view;
    const uint64_t since = cursor->changed_since;
    const size_t count = cursor->filter.in_run;
    struct undecided undecided;
    size_t first = 0;
    size_t end = count;

    undecided.held = terms_held(cursor);
    undecided.terms = view->query->modified & undecided.held & ~cursor->unchanged;
    if (query_accepts(view->query, undecided.held, cursor->unchanged | undecided.terms))
        undecided.terms = 0;
    if (undecided.terms & (undecided.terms - 1)) {
        for (uint64_t terms = undecided.terms; terms; terms &= terms - 1)
            undecided.stamps[__builtin_ctzll(terms)] = stamps_of(view, __builtin_ctzll(terms));
        while (first < count && !is_modified(cursor, &undecided, first))
            first++;
        for (end = first; end < count && is_modified(cursor, &undecided, end);)
            end++;
    } else if (undecided.terms) {
        const uint64_t *stamps = stamps_of(view, __builtin_ctzll(undecided.terms));

        first = first_later(stamps, count, since);
        for (end = first; end < count && stamps[end] > since;)
            end++;
    }
    pass_over(cursor, first);
    cursor->filter.in_stretch = (uint32_t)(end - first);
    cursor->filter.in_run -= (uint32_t)end;
}

/* Entities, one every `stride` bytes. */
struct targets {
    const char *first;
    size_t stride;
};

/* Those of `count` of the view's rows from `first` on. `parents` has room for a block. */
static struct targets targets_of(const struct view *view, const struct via_term *via, size_t first,
                                 size_t count, tw_entity *parents)
{
    static const tw_entity nobody;
    const struct store *store = view->query->store;

    if (via->link) {
        const struct cell cell = first_cell(view, via->link_term);

        return cell.column
                   ? (struct targets){column_at(cell.column, cell.row + first) + via->link_offset,
                                      cell.column->size}
                   : (struct targets){(const char *)&nobody, 0};
    }
    for (size_t i = 0; i < count; i++)
        parents[i] = store_parent(store, view->batch.entities[first + i].index);
    return (struct targets){(const char *)parents, sizeof *parents};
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
};

static NEVER_INLINE bool follow_one(const struct store *store, const struct type *type,
                                    tw_entity target, struct known_tables *known, char *value)
{
    const entity_record record = entities_find(&store->entities, target);
    const struct cell cell = cell_of(store, target, type);
    const uint32_t slot = record_slot(record);

    if (!type->pool && !(type->flags & TW_ENABLEABLE)) {
        (cell.column ? known->with : known->without)[slot % KNOWN_TABLES] = slot;
        if (cell.column)
            known->values[slot % KNOWN_TABLES] = cell.column->data;
    }
    if (value && cell.column)
        memory_copy_value(value, column_at(cell.column, cell.row), type->value_size);
    return cell.column != NULL;
}

/* Sets the bits of the targets that lack the component. It copies `size` bytes of each value. */
ALWAYS_INLINE void follow_sized(const struct store *store, const struct type *type,
                                struct targets targets, size_t count, uint64_t *lacking,
                                char *values, size_t size)
{
    const entity_record *const records = store->entities.records.items;
    const size_t limit = store->entities.records.count;
    struct known_tables known;

    memset(&known, UINT8_MAX, offsetof(struct known_tables, values));
    for (size_t i = 0; i < count; i++) {
        const tw_entity target = entity_load((const void *)(targets.first + i * targets.stride));
        const entity_record record = LIKELY(target.index < limit) ? records[target.index] : 0;
        const uint64_t slot = record_slot_for(record, target);

        if (LIKELY(known.with[slot % KNOWN_TABLES] == slot)) {
            if (size)
                memcpy(values + i * size,
                       known.values[slot % KNOWN_TABLES] + record_row(record) * size, size);
        } else if ((slot >= MAX_SLOTS && !index_is_local(target.index)) ||
                   known.without[slot % KNOWN_TABLES] == slot ||
                   !follow_one(store, type, target, &known, size ? values + i * size : NULL)) {
            lacking[i / WORD_BITS] |= (uint64_t)1 << i % WORD_BITS;
            if (size)
                memset(values + i * size, 0, size);
        }
    }
}

static NEVER_INLINE void note_ghosts(const tw_query *query, const struct via_term *via,
                                     struct targets targets, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const tw_entity target = entity_load((const void *)(targets.first + i * targets.stride));

        if (store_is_ghost(query->store, target)) {
            usage_note_read(query->store, via->type,
                            !via->is_excluded || (via->type->flags & TW_ENABLEABLE), query->author);
            return;
        }
    }
}

/* For at most a block of the view's rows, from `first` on. `values` may be null. */
static void follow(const struct view *view, const struct via_term *via, size_t first, size_t count,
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

bool view_has_via(const struct view *view, const struct via_term *via)
{
    uint64_t lacking = 0;

    follow(view, via, 0, 1, &lacking, NULL);
    return !lacking;
}

void view_gather_via(const struct view *view, const struct via_term *via, char *values)
{
    uint64_t lacking[VIA_WORDS] = {0};

    for (size_t row = 0; row < view->batch.count; row += VIA_BLOCK)
        follow(view, via, row, smaller(view->batch.count - row, VIA_BLOCK), lacking,
               values + row * via->type->value_size);
}

static void take_block(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;
    struct row_filter *filter = &cursor->filter;

    filter->in_block = filter->block_size = (uint16_t)smaller(filter->in_stretch, VIA_BLOCK);
    filter->in_stretch -= filter->block_size;
    memset(filter->refused, 0, sizeof filter->refused);
    memset(filter->breaks, 0, sizeof filter->breaks);
    for (size_t i = 0; i < query->via.count; i++) {
        const struct via_term *via = &query->via.items[i];
        uint64_t lacking[VIA_WORDS] = {0};
        uint64_t carry = 0;

        follow(&cursor->view, via, 0, filter->block_size, lacking,
               filter->gathers && via_gathers(via) ? via->values.items : NULL);
        for (size_t word = 0; word < VIA_WORDS; word++) {
            if (via->is_optional)
                filter->breaks[word] |= lacking[word] ^ (lacking[word] << 1 | carry);
            else
                filter->refused[word] |= via->is_excluded ? ~lacking[word] : lacking[word];
            carry = lacking[word] >> (WORD_BITS - 1);
        }
    }
}

/* The first row of the block from `row` on that starts a batch, or with `ends` that ends one. */
static size_t next_edge(const struct row_filter *filter, size_t row, bool ends)
{
    while (row < filter->block_size) {
        const size_t word = row / WORD_BITS;
        const uint64_t edges =
            (ends ? filter->refused[word] | filter->breaks[word] : ~filter->refused[word]) >>
            row % WORD_BITS;

        if (edges)
            return smaller(row + (size_t)__builtin_ctzll(edges), filter->block_size);
        row = (word + 1) * WORD_BITS;
    }
    return filter->block_size;
}

/* Shows the next batch of the block, if it has another. */
static void take_batch(struct cursor *cursor)
{
    struct row_filter *filter = &cursor->filter;
    const size_t at = (size_t)filter->block_size - filter->in_block;
    const size_t first = next_edge(filter, at, false);
    const size_t end = next_edge(filter, first + 1, true);

    pass_over(cursor, first - at);
    cursor->view.batch.count = end - first;
    cursor->view.gathered = filter->gathers ? (uint16_t)(first + 1) : 0;
    filter->in_block = (uint16_t)(filter->block_size - end);
}

bool cursor_next_by_row(struct cursor *cursor)
{
    struct row_filter *filter = &cursor->filter;
    struct view *view = &cursor->view;

    if (filter->in_run || filter->in_stretch || filter->in_block)
        pass_over(cursor, 0);
    else
        view->batch.count = 0;
    while (!view->batch.count) {
        if (filter->in_block) {
            take_batch(cursor);
        } else if (filter->in_stretch && view->query->via.count) {
            take_block(cursor);
        } else if (filter->in_stretch) {
            view->batch.count = filter->in_stretch;
            filter->in_stretch = 0;
        } else if (filter->in_run) {
            take_stretch(cursor);
        } else if (cursor_next_run(cursor)) {
            filter->in_run = (uint32_t)view->batch.count;
            view->batch.count = 0;
        } else {
            return false;
        }
    }
    return true;
}
