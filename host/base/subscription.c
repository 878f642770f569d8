#include "base/subscription.h"

#include "base/namesakes.h"

static void destroy_group(struct subscription *group)
{
    memory_free(group);
}

const struct subscription_kind group_kind = {"group", destroy_group};

tw_subscription subscriptions_add(struct subscriptions *list, struct subscription *subscription)
{
    if (!map_put(&list->by_id, list->last_id + 1, subscription)) {
        subscription->kind->destroy(subscription);
        return (tw_subscription){0};
    }
    subscription->id = ++list->last_id;
    subscription->turn = list->forced_turn ? list->forced_turn : subscription->id * 2;
    subscription->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = subscription;
    list->last = subscription;
    return (tw_subscription){subscription->id};
}

tw_subscription subscriptions_add_group(struct subscriptions *list, const struct callback *owner)
{
    const struct subscription model = {
        .kind = &group_kind, .callback = *owner, .topic = "", .automatic = true};
    struct subscription *group = memory_duplicate(&model, sizeof model);

    return group ? subscriptions_add(list, group) : (tw_subscription){0};
}

static void leave_group(struct subscription *member)
{
    if (member->group)
        LIST_REMOVE(member, in_group);
    member->group = NULL;
}

static void join_group(struct subscription *group, struct subscription *member)
{
    leave_group(member);
    member->group = group;
    LIST_INSERT_HEAD(&group->members, member, in_group);
}

void subscriptions_gather(struct subscriptions *list, struct subscription *group,
                          struct subscription *member)
{
    if (!group)
        subscriptions_dispose(list, member);
    else if (member)
        join_group(group, member);
}

struct subscription *subscriptions_find(const struct subscriptions *list, tw_subscription handle)
{
    return map_get(&list->by_id, handle.id);
}

static void mark(struct subscriptions *list, struct subscription *subscription)
{
    subscription->disposed = true;
    subscription->next_disposed = list->disposed;
    list->disposed = subscription;
    leave_group(subscription);
    map_erase(&list->by_id, map_find(&list->by_id, subscription->id));
}

void subscriptions_dispose(struct subscriptions *list, struct subscription *subscription)
{
    if (!subscription || subscription->disposed)
        return;
    subscriptions_hold(list);
    mark(list, subscription);
    while (!LIST_EMPTY(&subscription->members)) {
        struct subscription *member = LIST_FIRST(&subscription->members);

        mark(list, member);
        /* Groups may nest too deeply for recursion, so an inner one hands its members up. */
        while (!LIST_EMPTY(&member->members))
            join_group(subscription, LIST_FIRST(&member->members));
    }
    subscriptions_release(list);
}

void subscriptions_drop_owner(struct subscriptions *list, owner_id owner)
{
    subscriptions_hold(list);
    for (struct subscription *other = list->first; other; other = other->next) {
        if (other->callback.author->owner == owner)
            subscriptions_dispose(list, other);
    }
    subscriptions_release(list);
}

void subscriptions_sweep(struct subscriptions *list)
{
    while (list->disposed) {
        struct subscription *gone = list->disposed;

        list->disposed = gone->next_disposed;
        *(gone->previous ? &gone->previous->next : &list->first) = gone->next;
        *(gone->next ? &gone->next->previous : &list->last) = gone->previous;
        namesakes_leave(gone);
        gone->kind->destroy(gone);
    }
}

void subscriptions_free(struct subscriptions *list)
{
    for (struct subscription *other = list->first; other; other = other->next) {
        if (!other->disposed)
            mark(list, other);
    }
    subscriptions_sweep(list);
    map_free(&list->by_id);
}
