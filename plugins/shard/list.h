/* A growable array. Zeroed is empty. A lack of memory fails the run and leaves the list as it was.
 */
#pragma once
#include <stdlib.h>
#include <string.h>
#include <tickwell.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define LIST(T)          \
    struct {             \
        T *items;        \
        size_t count;    \
        size_t capacity; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

typedef LIST(char) byte_list;
typedef LIST(tw_entity) entity_list;

/* The run, and whether it is known to have failed. After that, no rank may be waited for. */
struct run {
    tw_context *tw;
    bool failed;
};

/* These fail the run, unless it has failed already, and return false. */
bool run_fail(struct run *run, const char *format, ...) TW_PRINTF(2, 3);
bool run_no_memory(struct run *run);

/* Notes the status of an SDK call that fails the run itself. Returns whether all is well. */
static inline bool run_check(struct run *run, tw_status status)
{
    run->failed |= status != TW_OK;
    return !run->failed;
}

static inline bool run_submit(struct run *run)
{
    return !run->failed && run_check(run, tw_submit(run->tw));
}

#define list_reserve(run, list, more)              \
    ((list)->capacity - (list)->count >= (more) || \
     list_grow(run, list, more, sizeof *(list)->items))
#define list_push(run, list, ...) \
    (list_reserve(run, list, 1) && ((list)->items[(list)->count++] = (__VA_ARGS__), true))
#define list_append(run, list, from, more) \
    list_copy_in(run, list, from, more, sizeof *(list)->items)
#define list_sort(list, compare)                                                             \
    ((list)->count > 1 ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare) \
                       : (void)0)
#define list_free(list) (free((list)->items), (void)memset(list, 0, sizeof *(list)))

/* The untyped workers behind the macros; `list` points to any LIST. */
bool list_grow(struct run *run, void *list, size_t more, size_t size);
bool list_copy_in(struct run *run, void *list, const void *from, size_t more, size_t size);

/* Puts them in the order of their indices, each once. */
void entities_sort_unique(entity_list *entities);

/* For comparison functions. */
#define ORDER_OF(a, b) (((a) > (b)) - ((a) < (b)))
