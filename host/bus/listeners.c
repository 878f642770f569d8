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

static int compare_listener(const void *key, const struct sorted_node *node)
{
    const struct listener *listener = key;
    const struct link *link = (const struct link *)node;

    return subscription_precedes(&listener->subscription, &link->listener->subscription) ? -1 : 1;
}

static bool add_link(struct listener *listener, struct sorted_list *chain, struct event *event)
{
    struct link *link = memory_zeroed(1, sizeof *link);

    if (!link)
        return false;
    *link = (struct link){
        .listener = listener, .sibling = listener->links, .chain = chain, .event = event};
    sorted_insert(chain, &link->node, listener, compare_listener);
    listener->links = link;
    if (event && (listener->flags & TW_ARRAYS))
        event->array_listeners++;
    return true;
}

static void drop_empty_target(struct bus *bus, tw_entity target)
{
    struct map_entry *entry = map_find(&bus->by_target, entity_key(target));
    struct sorted_list *chain = entry ? entry->pointer : NULL;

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

        sorted_remove(link->chain, &link->node);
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

/* Links to the chain that a map's entry holds, or is to hold. False for a null entry. */
static bool link_to_entry(struct listener *listener, struct map_entry *entry)
{
    if (entry && !entry->pointer)
        entry->pointer = memory_zeroed(1, sizeof(struct sorted_list));
    return entry && entry->pointer && add_link(listener, entry->pointer, NULL);
}

static bool link_if_it_matches(struct listener *listener, struct event *event)
{
    return !pattern_matches(listener->subscription.topic, event->layout.name) ||
           add_link(listener, &event->listeners, event);
}

static bool link_everywhere(struct bus *bus, struct listener *listener)
{
    const char *topic = listener->subscription.topic;

    if (!tw_is_null(listener->target))
        return link_to_entry(listener, map_insert(&bus->by_target, entity_key(listener->target)));
    if (!strchr(topic, '*')) {
        struct event *event = map_get_text(&bus->events.by_name, topic);

        return event ? add_link(listener, &event->listeners, event)
                     : link_to_entry(listener, map_insert_text(&bus->by_awaited_name, topic));
    }
    for (size_t i = 0; i < bus->events.all.count; i++) {
        if (!link_if_it_matches(listener, bus->events.all.items[i]))
            return false;
    }
    return add_link(listener, &bus->patterns, NULL);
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

static bool link_those_that_match(const struct sorted_list *chain, struct event *event)
{
    for (const struct link *link = link_first(chain); link; link = link_next(link)) {
        if (!link_if_it_matches(link->listener, event))
            return false;
    }
    return true;
}

bool bus_introduce(struct bus *bus, struct event *event)
{
    return link_those_that_match(&bus->patterns, event) &&
           link_those_that_match(map_get_text(&bus->by_awaited_name, event->layout.name), event);
}

bool bus_has_unknown_topic(const struct bus *bus, const struct subscription *subscription)
{
    return subscription->kind == &listener_kind && !subscription->disposed &&
           !strchr(subscription->topic, '*') && !events_find(&bus->events, subscription->topic);
}

void bus_free(struct bus *bus)
{
    posts_free(&bus->delivering);
    for (const struct map_entry *entry = NULL; (entry = map_next(&bus->by_awaited_name, entry));)
        memory_free(entry->pointer);
    map_free(&bus->by_awaited_name);
    map_free(&bus->by_target);
    events_free(&bus->events);
}
