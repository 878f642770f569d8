#include "diagnose/rivals.h"

#define SEVERAL UINT64_MAX

/* These stand beside the names of events, which are interned. */
static const char any_observer[] = "observer";
static const char any_handler[] = "handler";
static const char any_pattern[] = "pattern";

static uint64_t key_of(const struct subscription *subscription, const char *topic)
{
    return ((uint32_t)subscription->priority * 0x9E3779B97F4A7C15ULL + (uintptr_t)topic) << 1 | 1;
}

static uint64_t owner_of(const struct subscription *subscription)
{
    return (uint64_t)subscription->callback.author->owner + 1;
}

static bool is_kind(const struct subscription *subscription, const char *kind)
{
    return strcmp(subscription->kind->name, kind) == 0;
}

static bool count_under(struct rivals *rivals, const struct subscription *subscription,
                        const char *topic)
{
    struct map_entry *entry = map_insert(&rivals->owners, key_of(subscription, topic));
    const uint64_t owner = owner_of(subscription);

    if (entry)
        entry->number = !entry->number || entry->number == owner ? owner : SEVERAL;
    return entry != NULL;
}

static bool count(struct rivals *rivals, const struct subscription *subscription)
{
    const char *topic = subscription->topic;

    if (is_kind(subscription, any_observer))
        return count_under(rivals, subscription, any_observer);
    return !is_kind(subscription, any_handler) ||
           (count_under(rivals, subscription, any_handler) &&
            count_under(rivals, subscription, strchr(topic, '*') ? any_pattern : topic));
}

bool rivals_update(struct rivals *rivals, const struct subscriptions *list)
{
    for (const struct subscription *newer = list->last; newer && newer->id > rivals->last_id;
         newer = newer->previous) {
        if (!count(rivals, newer))
            return false;
    }
    rivals->last_id = list->last_id;
    return true;
}

static bool has_other(const struct rivals *rivals, const struct subscription *subscription,
                      const char *topic)
{
    const struct map_entry *entry = map_find(&rivals->owners, key_of(subscription, topic));

    return entry && entry->number != owner_of(subscription);
}

bool rivals_exist(const struct rivals *rivals, const struct subscription *subscription)
{
    if (is_kind(subscription, any_observer))
        return has_other(rivals, subscription, any_observer);
    if (strchr(subscription->topic, '*'))
        return has_other(rivals, subscription, any_handler);
    return has_other(rivals, subscription, subscription->topic) ||
           has_other(rivals, subscription, any_pattern);
}

void rivals_free(struct rivals *rivals)
{
    map_free(&rivals->owners);
}
