/* A queue of posted events. Consecutive posts of one event, author and site form a run. The
 * payloads of consecutive runs of one event form one array, so sites never change what subscribers
 * see. */
#pragma once
#include "bus/events.h"

#include <tickwell/shortcuts.h>
#include <tickwell/transfer.h>

enum { MAX_POSTS = 1 << 24, MAX_POST_BYTES = 1 << 30 };

struct post_run {
    struct event *event; /* null if the run was dropped */
    struct author *author;
    const char *site;
    size_t first; /* the number of its first post; it ends where the next run starts */
    size_t payloads;
    size_t targets;
    bool targeted;
    bool foreign; /* it came from a shared bus, and does not go back */
};

struct posts {
    /* The room behind the last run. A call that repeats the one that opened it has passed the same
     * checks, and only appends. Until it is closed, `payloads` and `targets` do not count those. */
    tw_tray_ tray;
    size_t count;
    byte_array payloads;
    ARRAY(tw_entity) targets;
    ARRAY(struct post_run) runs;
};

/* Appends `count` posts like `model`, whose offsets are ignored; null payloads are the defaults.
 * Closes the tray. TW_NO_MEMORY, or TW_FAILED if the queue is full. */
tw_status posts_append(struct posts *posts, const struct post_run *model, const tw_entity *targets,
                       const void *payloads, size_t count);

/* Opens the tray for the last run. `key` has its request, type, site and callback. */
void posts_open(struct posts *posts, const tw_tray_ *key);
void posts_close(struct posts *posts);

static inline size_t posts_in_run(const struct posts *posts, size_t run)
{
    const size_t end =
        run + 1 < posts->runs.count ? posts->runs.items[run + 1].first : posts->count;

    return end - posts->runs.items[run].first;
}

/* The payloads and the targets of a run from its post number `skip` on; null if it has none. */
static inline const char *posts_payloads(const struct posts *posts, const struct post_run *run,
                                         size_t skip)
{
    const size_t size = run->event->layout.bytes;

    return size ? posts->payloads.items + run->payloads + skip * size : NULL;
}

static inline const tw_entity *posts_targets(const struct posts *posts, const struct post_run *run,
                                             size_t skip)
{
    return run->targeted ? posts->targets.items + run->targets + skip : NULL;
}

/* Picks posts by their targets. */
struct post_filter {
    tw_target_fn *picks;
    tw_context *tw;
    void *data;
};

/* Moves the posts that it picks to `picked`, which is empty. Both queues keep their order. Without
 * memory it is false, and `posts` is as it was. */
bool posts_split(struct posts *posts, const struct post_filter *filter, struct posts *picked);

void posts_drop_event(struct posts *posts, const struct event *event);
void posts_swap(struct posts *a, struct posts *b);
void posts_clear(struct posts *posts);
void posts_free(struct posts *posts);
