/* Following the links of via terms to their targets' components. */
#pragma once
#include "store/cursor.h"

enum { WORD_BITS = 64 };

/* Of a word; `count` is not zero. */
static inline uint64_t first_bits(size_t count)
{
    return UINT64_MAX >> (WORD_BITS - smaller(count, WORD_BITS));
}

/* For at most a block of the view's rows, from `first` on: gives `lacking` a bit for each whose
 * target lacks the component, and copies the targets' values, or zeroes. `values` may be null. */
void via_follow(const struct view *view, const struct via_term *via, size_t first, size_t count,
                uint64_t *lacking, char *values);

/* Whether a system's cursor copies the term's values as it matches, which saves a second look-up.
 */
static inline bool via_gathers(const struct via_term *via)
{
    const uint32_t size = via->type->value_size;

    return !via->is_excluded && size && size <= CACHE_LINE && !(via->type->flags & TW_BUFFER);
}

/* Before the run of a system whose cursor gathers. */
void via_prepare(const tw_query *query);

/* via_follow for the block that such a cursor starts at. It fills the term's `values`, though
 * perhaps not for targets that lack the component. */
void via_gather_block(const struct view *view, const struct via_term *via, size_t count,
                      uint64_t *lacking);

/* Shows a batch of the block in hand. Each row that fails a via term ends one, so it must be quick.
 */
ALWAYS_INLINE void cursor_show_batch(struct cursor *cursor, size_t number)
{
    struct row_filter *filter = &cursor->filter;
    struct view *view = &cursor->view;
    const size_t first = filter->firsts[number];

    view->batch.count = (size_t)filter->lasts[number] + 1 - first;
    view->batch.entities = filter->block_entities + first;
    view->row = filter->block_row + first;
    view->gathered = (uint16_t)((first + 1) * filter->gathers);
    view->via_lacking = 0;
    filter->next_batch = (uint16_t)(number + 1);
    for (uint64_t terms = filter->optional; UNLIKELY(terms); terms &= terms - 1) {
        const int term = __builtin_ctzll(terms);

        view->via_lacking |= (filter->lacking[term][first / WORD_BITS] >> first % WORD_BITS & 1)
                             << term;
    }
}

/* Copies the values of the targets of the view's rows, or zeroes. */
void view_gather_via(const struct view *view, const struct via_term *via, char *values);
