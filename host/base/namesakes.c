#include "base/namesakes.h"

/* It lasts while it has members. */
struct namesakes {
    TAILQ_HEAD(, subscription) members;
    size_t count;
    uint64_t key;  /* in the author's map */
    bool has_gaps; /* ranks are counted again when one is next asked for */
};

#define UNTARGETED UINT64_MAX

static bool join(struct subscription *subscription, uint64_t target)
{
    struct map *all = &subscription->callback.author->namesakes;
    const uint64_t key = target ? target : UNTARGETED;
    struct namesakes *namesakes = map_get(all, key);

    if (!namesakes) {
        namesakes = memory_zeroed(1, sizeof *namesakes);
        if (!namesakes || !map_put(all, key, namesakes)) {
            memory_free(namesakes);
            return false;
        }
        namesakes->key = key;
        TAILQ_INIT(&namesakes->members);
    }
    TAILQ_INSERT_TAIL(&namesakes->members, subscription, among_namesakes);
    subscription->namesakes = namesakes;
    subscription->rank = namesakes->count++;
    return true;
}

tw_subscription namesakes_enrol(struct subscriptions *list, tw_subscription handle, uint64_t target)
{
    struct subscription *subscription = subscriptions_find(list, handle);

    if (!subscription || join(subscription, target))
        return handle;
    subscriptions_dispose(list, subscription);
    return (tw_subscription){0};
}

void namesakes_leave(struct subscription *subscription)
{
    struct namesakes *namesakes = subscription->namesakes;

    if (!namesakes)
        return;
    namesakes->has_gaps |= TAILQ_NEXT(subscription, among_namesakes) != NULL;
    TAILQ_REMOVE(&namesakes->members, subscription, among_namesakes);
    if (--namesakes->count)
        return;

    struct map *all = &subscription->callback.author->namesakes;
    map_erase(all, map_find(all, namesakes->key));
    memory_free(namesakes);
}

static void renumber(struct namesakes *namesakes)
{
    size_t rank = 0;

    for (struct subscription *member = TAILQ_FIRST(&namesakes->members); member;
         member = TAILQ_NEXT(member, among_namesakes))
        member->rank = rank++;
    namesakes->has_gaps = false;
}

uint64_t namesakes_rank(const struct subscription *subscription)
{
    struct namesakes *namesakes = subscription->namesakes;

    if (!namesakes)
        return 0;
    if (namesakes->has_gaps)
        renumber(namesakes);

    const struct namesakes *untargeted =
        map_get(&subscription->callback.author->namesakes, UNTARGETED);
    return subscription->rank + (untargeted && untargeted != namesakes ? untargeted->count : 0);
}
