#include "bus/shared.h"

#include "reflect/layout.h"

/* The lock guards all of the bus and of its members, but for their `received`. */
struct tw_bus {
    pthread_mutex_t lock;
    ARRAY(struct member *) members;
    size_t holds;
};

struct member {
    tw_bus *bus;
    layout_pool pool;
    struct map layouts; /* by name, of the events that it receives */
    struct messages inbox;
    struct messages received;
    bool overflowed;
};

tw_bus *tw_bus_new(void)
{
    tw_bus *bus = memory_zeroed(1, sizeof *bus);

    if (bus) {
        pthread_mutex_init(&bus->lock, NULL);
        bus->holds = 1;
    }
    return bus;
}

void tw_bus_free(tw_bus *bus)
{
    if (!bus)
        return;
    pthread_mutex_lock(&bus->lock);
    const bool last = --bus->holds == 0;
    pthread_mutex_unlock(&bus->lock);
    if (last) {
        pthread_mutex_destroy(&bus->lock);
        array_free(&bus->members);
        memory_free(bus);
    }
}

struct member *member_join(tw_bus *bus)
{
    struct member *member = memory_duplicate(&(struct member){.bus = bus}, sizeof *member);

    pthread_mutex_lock(&bus->lock);
    if (member && array_push(&bus->members, member)) {
        bus->holds++;
    } else {
        memory_free(member);
        member = NULL;
    }
    pthread_mutex_unlock(&bus->lock);
    return member;
}

void member_leave(struct member *member)
{
    if (!member)
        return;

    tw_bus *bus = member->bus;
    pthread_mutex_lock(&bus->lock);
    for (size_t i = bus->members.count; i-- > 0;) {
        if (bus->members.items[i] == member)
            array_remove(&bus->members, i);
    }
    pthread_mutex_unlock(&bus->lock);
    messages_free(&member->inbox);
    messages_free(&member->received);
    map_free(&member->layouts);
    layout_pool_free(&member->pool);
    memory_free(member);
    tw_bus_free(bus);
}

static tw_status declare_event(struct member *member, const struct event *event,
                               struct map *layouts, struct error *error)
{
    const tw_bus *bus = member->bus;

    for (size_t i = 0; i < bus->members.count; i++) {
        const struct member *other = bus->members.items[i];
        const tw_type *theirs = map_get_text(&other->layouts, event->layout.name);

        if (other != member && theirs && !layout_equal(theirs, &event->layout, error))
            return error_prefix(
                error,
                "event \"%s\" has different layouts on the shared bus and in plugin \"%s\": ",
                event->layout.name, event->registrants.items[0]->plugin);
    }

    const tw_type *layout = layout_pool_intern(&member->pool, &event->layout);
    if (!layout || !map_put_text(layouts, layout->name, (void *)layout))
        return error_no_memory(error);
    return TW_OK;
}

tw_status member_declare(struct member *member, const struct events *events, struct error *error)
{
    struct map layouts = {0};
    tw_status status = TW_OK;

    pthread_mutex_lock(&member->bus->lock);
    for (size_t i = 0; i < events->all.count && status == TW_OK; i++) {
        if (events->all.items[i]->registrants.count)
            status = declare_event(member, events->all.items[i], &layouts, error);
    }
    if (status == TW_OK) {
        const struct map old = member->layouts;

        member->layouts = layouts;
        layouts = old;
    }
    pthread_mutex_unlock(&member->bus->lock);
    map_free(&layouts);
    return status;
}

static bool send_run(struct member *to, const struct posts *posts, size_t index)
{
    const struct post_run *run = &posts->runs.items[index];
    const struct message message = {
        .layout = map_get_text(&to->layouts, run->event->layout.name),
        .is_event = true,
        .count = posts_in_run(posts, index),
    };

    if (!message.layout)
        return true;
    to->overflowed |=
        to->inbox.total + message.count > MAX_POSTS ||
        to->inbox.bytes.count + message.count * message.layout->bytes > MAX_POST_BYTES;
    return to->overflowed || messages_add(&to->inbox, &message, posts_payloads(posts, run, 0));
}

bool member_send(struct member *member, const struct posts *posts)
{
    tw_bus *bus = member->bus;
    bool sent = true;

    pthread_mutex_lock(&bus->lock);
    for (size_t i = 0; i < posts->runs.count; i++) {
        const struct post_run *run = &posts->runs.items[i];

        if (!run->event || run->targeted || run->foreign)
            continue;
        for (size_t j = 0; j < bus->members.count && sent; j++)
            sent = bus->members.items[j] == member || send_run(bus->members.items[j], posts, i);
    }
    pthread_mutex_unlock(&bus->lock);
    return sent;
}

const struct messages *member_receive(struct member *member)
{
    messages_clear(&member->received);
    pthread_mutex_lock(&member->bus->lock);
    messages_swap(&member->inbox, &member->received);
    const bool overflowed = member->overflowed;
    pthread_mutex_unlock(&member->bus->lock);
    return overflowed ? NULL : &member->received;
}
