/* The terms that are decided row by row: `modified` and via. A run that the other terms match is
 * cut into stretches of modified rows, those into blocks, and the blocks into batches. */
#include "store/store.h"
#include "store/via.h"

enum { SKIPPED_AT_ONCE = 8 };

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

/* The row of a word's lowest bit. */
static uint8_t lowest_row(uint64_t bits, size_t word)
{
    return (uint8_t)(word * WORD_BITS + (size_t)__builtin_ctzll(bits));
}

/* `breaks` has the rows that cannot share a batch with the row before. */
static void list_batches(struct row_filter *filter, const uint64_t *accepted,
                         const uint64_t *breaks)
{
    const uint64_t top = (uint64_t)1 << (WORD_BITS - 1);
    uint8_t *firsts = filter->firsts, *lasts = filter->lasts;
    uint64_t joined[VIA_WORDS + 1] = {0}; /* to the row before */

    for (size_t word = 0; word < VIA_WORDS; word++) {
        const uint64_t carry = word ? accepted[word - 1] >> (WORD_BITS - 1) : 0;

        joined[word] = accepted[word] & (accepted[word] << 1 | carry) & ~breaks[word];
    }
    for (size_t word = 0; word < VIA_WORDS; word++) {
        const uint64_t go_on = joined[word] >> 1 | joined[word + 1] << (WORD_BITS - 1);
        uint64_t starts = accepted[word] & ~joined[word], ends = accepted[word] & ~go_on;

        /* One loop for both, as its end is mispredicted. Either may have one more bit. */
        for (; starts && ends; starts &= starts - 1, ends &= ends - 1) {
            *firsts++ = lowest_row(starts, word);
            *lasts++ = lowest_row(ends, word);
        }
        *firsts = lowest_row(starts | top, word);
        *lasts = lowest_row(ends | top, word);
        firsts += starts != 0;
        lasts += ends != 0;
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

    filter->block_row = cursor->view.row;
    filter->block_entities = cursor->view.batch.entities;
    filter->block_size = (uint16_t)size;
    filter->in_stretch -= filter->block_size;
    filter->optional = 0;
    for (size_t row = 0; row < size; row += WORD_BITS)
        accepted[row / WORD_BITS] = first_bits(size - row);
    for (size_t i = 0; i < query->via.count; i++) {
        const struct via_term *via = &query->via.items[i];
        uint64_t *lacking = memset(filter->lacking[i], 0, sizeof filter->lacking[i]);
        uint64_t carry = 0;

        filter->optional |= (uint64_t)via->is_optional << i;
        if (filter->gathers)
            via_gather_block(&cursor->view, via, size, lacking);
        else
            via_follow(&cursor->view, via, 0, size, lacking, NULL);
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

ALWAYS_INLINE bool next_in_block(struct cursor *cursor)
{
    if (cursor->filter.next_batch == cursor->filter.batch_count)
        return false;
    cursor_show_batch(cursor, cursor->filter.next_batch);
    return true;
}

static NEVER_INLINE bool find_batch(struct cursor *cursor)
{
    struct row_filter *filter = &cursor->filter;
    struct view *view = &cursor->view;

    if (filter->in_run || filter->in_stretch)
        pass_over(cursor, 0);
    else
        view->batch.count = 0;
    while (!view->batch.count && !next_in_block(cursor)) {
        if (filter->block_size) {
            view->row = filter->block_row + filter->block_size;
            view->batch.entities = filter->block_entities + filter->block_size;
            filter->block_size = 0;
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

bool cursor_next_by_row(struct cursor *cursor)
{
    return next_in_block(cursor) || find_batch(cursor);
}
