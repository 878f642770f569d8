/* Linking each listener to the events, or the target, that it listens to. */
#include "bus/bus.h"

bool pattern_matches(const char *pattern, const char *name)
{
    const char *star = NULL;
    const char *resume = NULL;

    while (*name) {
        if (*pattern == '*') {
            star = ++pattern;
            resume = name;
        } else if (*pattern == *name) {
            pattern++;
            name++;
        } else if (star) {
            pattern = star;
            name = ++resume;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static bool add_link(struct listener *listener, struct chain *chain, struct event *event)
{
    struct link *link = memory_zeroed(1, sizeof *link);
    struct link *previous = chain->last;

    if (!link)
        return false;
    while (previous &&
           subscription_precedes(&listener->subscription, &previous->listener->subscription))
        previous = previous->previous;
    *link = (struct link){
        .listener = listener,
        .next = previous ? previous->next : chain->first,
        .previous = previous,
        .sibling = listener->links,
        .event = event,
    };
    *(previous ? &previous->next : &chain->first) = link;
    *(link->next ? &link->next->previous : &chain->last) = link;
    listener->links = link;
    if (event && (listener->flags & TW_ARRAYS))
        event->array_listeners++;
    return true;
}

static void drop_empty_target(struct bus *bus, tw_entity target)
{
    struct map_entry *entry = map_find(&bus->by_target, entity_key(target));
    struct chain *chain = entry ? entry->pointer : NULL;

    if (entry && (!chain || !chain->first)) {
        memory_free(chain);
        map_erase(&bus->by_target, entry);
    }
}

static void destroy_listener(struct subscription *subscription)
{
    struct listener *listener = (struct listener *)subscription;
    struct bus *bus = listener->bus;

    while (listener->links) {
        struct link *link = listener->links;
        struct chain *chain = link->event ? &link->event->listeners
                                          : map_get(&bus->by_target, entity_key(listener->target));

        *(link->previous ? &link->previous->next : &chain->first) = link->next;
        *(link->next ? &link->next->previous : &chain->last) = link->previous;
        if (link->event && (listener->flags & TW_ARRAYS))
            link->event->array_listeners--;
        listener->links = link->sibling;
        memory_free(link);
    }
    if (!tw_is_null(listener->target))
        drop_empty_target(bus, listener->target);
    memory_free(listener);
}

static const struct subscription_kind listener_kind = {"handler", destroy_listener};

static bool link_to_target(struct bus *bus, struct listener *listener)
{
    struct map_entry *entry = map_insert(&bus->by_target, entity_key(listener->target));

    if (entry && !entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct chain));
    return entry && entry->pointer && add_link(listener, entry->pointer, NULL);
}

static bool link_if_it_matches(struct listener *listener, struct event *event)
{
    return !pattern_matches(listener->subscription.topic, event->layout.name) ||
           add_link(listener, &event->listeners, event);
}

static bool link_everywhere(struct bus *bus, struct listener *listener)
{
    if (!tw_is_null(listener->target))
        return link_to_target(bus, listener);
    for (size_t i = 0; i < bus->events.all.count; i++) {
        if (!link_if_it_matches(listener, bus->events.all.items[i]))
            return false;
    }
    return true;
}

tw_subscription bus_listen(struct bus *bus, const struct listener *model)
{
    struct listener *listener = memory_duplicate(model, sizeof *model);

    if (!listener)
        return (tw_subscription){0};
    listener->subscription.kind = &listener_kind;
    listener->bus = bus;

    const tw_subscription handle = subscriptions_add(bus->subscriptions, &listener->subscription);
    if (!handle.id || link_everywhere(bus, listener))
        return handle;
    subscriptions_dispose(bus->subscriptions, &listener->subscription);
    return (tw_subscription){0};
}

bool bus_introduce(struct bus *bus, struct event *event)
{
    for (struct subscription *other = bus->subscriptions->first; other; other = other->next) {
        struct listener *listener = other->kind == &listener_kind ? (struct listener *)other : NULL;

        if (listener && tw_is_null(listener->target) && !link_if_it_matches(listener, event))
            return false;
    }
    return true;
}

bool bus_is_stranded(const struct bus *bus, const struct subscription *subscription)
{
    return subscription->kind == &listener_kind && !subscription->disposed &&
           !strchr(subscription->topic, '*') && !events_find(&bus->events, subscription->topic);
}

void bus_free(struct bus *bus)
{
    posts_free(&bus->delivering);
    map_free(&bus->by_target);
    events_free(&bus->events);
}
