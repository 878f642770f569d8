/* The entities of a query in a random order. */
#include "entity/queries.h"

#include <tickwell/random.h>

/* The running callback's last shuffle of the query, or one whose callback has returned. */
static struct shuffle *shuffle_to_fill(struct thread_state *thread, const tw_query *query)
{
    struct shuffle *idle = NULL;

    for (size_t i = 0; i < thread->shuffles.count; i++) {
        struct shuffle *shuffle = &thread->shuffles.items[i];

        if (shuffle->frame == thread->calls.frame->serial && shuffle->query == query)
            return shuffle;
        if (!calls_running(&thread->calls, shuffle->frame))
            idle = shuffle;
    }
    if (!idle && array_push(&thread->shuffles, (struct shuffle){0}))
        idle = &array_last(&thread->shuffles);
    return idle;
}

/* Fisher and Yates's, growing from the front. Recordings rest on the order of its draws. */
static void deal(struct cursor *cursor, tw_random random, tw_entity *entities)
{
    uint32_t dealt = 0;

    while (cursor_next(cursor)) {
        const tw_batch *batch = &cursor->view.batch;

        for (size_t row = 0; row < batch->count; row++, dealt++) {
            const uint32_t place = tw_random_below(&random, dealt + 1);

            entities[dealt] = entities[place];
            entities[place] = batch->entities[row];
        }
    }
}

const tw_entity *tw_shuffled(tw_context *tw, const tw_query *query, size_t *count)
{
    struct thread_state *thread = tw->thread;
    struct cursor cursor;

    if (!count) {
        calls_misuse(&thread->calls, __func__, "the pointer for the count is null");
        return NULL;
    }
    *count = 0;
    if (!thread_start_cursor(thread, &cursor, query, __func__))
        return NULL;

    const tw_random random = tw_random_stream(tw);
    const size_t matches = cursor_count(&cursor);
    if (matches == 0 || calls_out_of_memory(&thread->calls))
        return NULL;

    struct shuffle *shuffle = shuffle_to_fill(thread, query);
    if (!shuffle || !array_reserve(&shuffle->entities, matches)) {
        calls_no_memory(&thread->calls, __func__);
        return NULL;
    }
    shuffle->query = query;
    shuffle->frame = thread->calls.frame->serial;
    deal(&cursor, random, shuffle->entities.items);
    *count = matches;
    return shuffle->entities.items;
}
