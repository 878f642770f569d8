/* The terms that are decided row by row: `modified` and via. A run that the other terms match is
 * cut into stretches of modified rows, those into blocks, and the blocks into batches. */
#include "store/cursor.h"
#include "store/store.h"
#include "store/usage.h"

enum { WORD_BITS = 64, KNOWN_TABLES = 16, SKIPPED_AT_ONCE = 8 };

/* Of a word; `count` is not zero. */
static uint64_t first_bits(size_t count)
{
    return UINT64_MAX >> (WORD_BITS - smaller(count, WORD_BITS));
}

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
    size_t last; /* the last that may be read, which can be past those that were asked for */
};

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
    const char *const ahead =
        targets.first +
        smaller(VIA_BLOCK, targets.last + 1 - smaller(count, targets.last + 1)) * targets.stride;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const tw_entity target = target_at(targets, i);

        /* The next block's, since the work between blocks stops the processor's own prefetching. */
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
    uint64_t others = 0;

#pragma GCC unroll 4
    for (size_t i = count; i-- > 0;) {
        const entity_record row = places[i] - first_row;
        const uint64_t is_inside = row <= RECORD_ROW;

        others = others + others + is_inside;
        if (size)
            memcpy(values + i * size, column + (row & -is_inside) * size, size);
    }
    return ~others;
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

void view_gather_via(const struct view *view, const struct via_term *via, char *values)
{
    uint64_t lacking[VIA_WORDS] = {0};

    for (size_t row = 0; row < view->batch.count; row += VIA_BLOCK)
        follow(view, via, row, smaller(view->batch.count - row, VIA_BLOCK), lacking,
               values + row * via->type->value_size);
}

/* Appends the rows of one word's bits. */
static uint8_t *list_rows(uint8_t *rows, uint64_t bits, size_t word)
{
    for (; bits; bits &= bits - 1)
        *rows++ = (uint8_t)(word * WORD_BITS + (size_t)__builtin_ctzll(bits));
    return rows;
}

/* `breaks` has the rows that cannot share a batch with the row before. */
static void list_batches(struct row_filter *filter, const uint64_t *accepted,
                         const uint64_t *breaks)
{
    uint8_t *firsts = filter->firsts, *lasts = filter->lasts;
    uint64_t joined[VIA_WORDS + 1] = {0}; /* to the row before */

    for (size_t word = 0; word < VIA_WORDS; word++) {
        const uint64_t carry = word ? accepted[word - 1] >> (WORD_BITS - 1) : 0;

        joined[word] = accepted[word] & (accepted[word] << 1 | carry) & ~breaks[word];
    }
    for (size_t word = 0; word < VIA_WORDS; word++) {
        const uint64_t go_on = joined[word] >> 1 | joined[word + 1] << (WORD_BITS - 1);

        firsts = list_rows(firsts, accepted[word] & ~joined[word], word);
        lasts = list_rows(lasts, accepted[word] & ~go_on, word);
    }
    filter->next_batch = 0;
    filter->batch_count = (uint16_t)(firsts - filter->firsts);
}

static void take_block(struct cursor *cursor)
{
    const tw_query *query = cursor->view.query;
    struct row_filter *filter = &cursor->filter;
    const size_t size = smaller(filter->in_stretch, VIA_BLOCK);
    uint64_t accepted[VIA_WORDS] = {0}, breaks[VIA_WORDS] = {0};

    filter->in_block = filter->block_size = (uint16_t)size;
    filter->in_stretch -= filter->block_size;
    filter->optional = 0;
    for (size_t row = 0; row < size; row += WORD_BITS)
        accepted[row / WORD_BITS] = first_bits(size - row);
    for (size_t i = 0; i < query->via.count; i++) {
        const struct via_term *via = &query->via.items[i];
        uint64_t *lacking = memset(filter->lacking[i], 0, sizeof filter->lacking[i]);
        uint64_t carry = 0;

        filter->optional |= (uint64_t)via->is_optional << i;
        follow(&cursor->view, via, 0, size, lacking,
               filter->gathers && via_gathers(via) ? via->values.items : NULL);
        for (size_t word = 0; word < VIA_WORDS; word++) {
            if (via->is_optional)
                breaks[word] |= lacking[word] ^ (lacking[word] << 1 | carry);
            else
                accepted[word] &= via->is_excluded ? lacking[word] : ~lacking[word];
            carry = lacking[word] >> (WORD_BITS - 1);
        }
    }
    list_batches(filter, accepted, breaks);
}

/* Shows the next batch of the block, which has another. */
ALWAYS_INLINE void take_batch(struct cursor *cursor)
{
    struct row_filter *filter = &cursor->filter;
    const size_t first = filter->firsts[filter->next_batch];
    const size_t end = (size_t)filter->lasts[filter->next_batch++] + 1;

    pass_over(cursor, first - (size_t)(filter->block_size - filter->in_block));
    cursor->view.batch.count = end - first;
    cursor->view.gathered = filter->gathers ? (uint16_t)(first + 1) : 0;
    filter->in_block = (uint16_t)(filter->block_size - end);
    cursor->view.via_lacking = 0;
    for (uint64_t terms = filter->optional; UNLIKELY(terms); terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);

        cursor->view.via_lacking |=
            (filter->lacking[term][first / WORD_BITS] >> first % WORD_BITS & 1) << term;
    }
}

ALWAYS_INLINE bool block_has_batch(const struct row_filter *filter)
{
    return filter->in_block && filter->next_batch < filter->batch_count;
}

static NEVER_INLINE bool find_batch(struct cursor *cursor)
{
    struct row_filter *filter = &cursor->filter;
    struct view *view = &cursor->view;

    if (filter->in_run || filter->in_stretch || filter->in_block)
        pass_over(cursor, 0);
    else
        view->batch.count = 0;
    while (!view->batch.count) {
        if (block_has_batch(filter)) {
            take_batch(cursor);
        } else if (filter->in_block) {
            pass_over(cursor, filter->in_block);
            filter->in_block = 0;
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

/* Each row that fails a via term ends a batch, so the next of the same block must come quickly. */
bool cursor_next_by_row(struct cursor *cursor)
{
    if (!block_has_batch(&cursor->filter))
        return find_batch(cursor);
    take_batch(cursor);
    return true;
}
