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

/* Copies the values of the targets of the view's rows, or zeroes. */
void view_gather_via(const struct view *view, const struct via_term *via, char *values);
