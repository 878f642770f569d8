/* The growable array. Zeroed is empty. Its items start on a cache line. The macros evaluate
 * `array` more than once; those that grow it return false, changing nothing, without memory. */
#pragma once
#include "base/memory.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define ARRAY(T)         \
    struct {             \
        T *items;        \
        size_t count;    \
        size_t capacity; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef ARRAY(char) byte_array;

#define array_item_size(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `total` items, or for `more` than there are. */
#define array_reserve(array, total) \
    (LIKELY((total) <= (array)->capacity) || array_grow((array), (total), array_item_size(array)))
#define array_reserve_more(array, more) array_reserve(array, (array)->count + (more))

#define array_push(array, ...) \
    (array_reserve_more(array, 1) && (array_put(array, __VA_ARGS__), true))
/* Pushes into room that was reserved. */
#define array_put(array, ...)                       \
    (INVARIANT((array)->count < (array)->capacity), \
     (void)((array)->items[(array)->count] = (__VA_ARGS__)), (void)(array)->count++)
#define array_last(array) ((array)->items[(array)->count - 1])

#define array_append(array, from, more) \
    array_splice((array), (array)->count, 0, (from), (more), array_item_size(array))
#define array_insert(array, at, from) \
    array_splice((array), (at), 0, (from), 1, array_item_size(array))
/* Keeps the order of the others. */
#define array_remove(array, at) \
    ((void)array_splice((array), (at), 1, NULL, 0, array_item_size(array)))
/* The last item takes its place. */
#define array_swap_remove(array, at) \
    ((void)((array)->items[at] = array_last(array)), (void)(array)->count--)
/* As qsort, but quick if the items are in order already. Returns whether they were not. */
#define array_sort(array, compare) array_order((array), array_item_size(array), (compare))
/* Makes `array` hold what `other` holds. */
#define array_assign(array, other) \
    array_splice((array), 0, (array)->count, (other)->items, (other)->count, array_item_size(array))
/* Grows the count to at least `total`, with zeroed items. */
#define array_extend(array, total)                                               \
    ((total) <= (array)->count || array_splice((array), (array)->count, 0, NULL, \
                                               (total) - (array)->count, array_item_size(array)))
#define array_shrink(array) array_fit((array), array_item_size(array))
#define array_free(array) \
    (memory_free((void *)(array)->items), (void)memset((array), 0, sizeof *(array)))

/* An array that also gives up its first item in constant time. Zeroed is empty. It grows only by
 * queue_reserve_one, after which array_put may add an item. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define QUEUE(T)                                                                 \
    struct {                                                                     \
        T *items;                                                                \
        size_t count;                                                            \
        size_t capacity;                                                         \
        size_t dropped; /* the room before `items`, which `capacity` includes */ \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define queue_reserve_one(queue) queue_make_room((queue), &(queue)->dropped, array_item_size(queue))
#define queue_drop_first(queue) \
    ((void)(queue)->items++, (void)(queue)->count--, (void)(queue)->dropped++)
#define queue_free(queue) \
    ((void)((queue)->dropped && ((queue)->items -= (queue)->dropped)), array_free(queue))

/* The untyped workers behind the macros; `array` points to any ARRAY. */
bool array_grow(void *array, size_t total, size_t size);
bool array_splice(void *array, size_t at, size_t removed, const void *from, size_t added,
                  size_t size);
void array_fit(void *array, size_t size);
bool array_order(const void *array, size_t size, int (*compare)(const void *, const void *));
bool queue_make_room(void *queue, size_t *dropped, size_t size);
