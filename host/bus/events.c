#include "bus/events.h"

#include "reflect/enums.h"
#include "reflect/layout.h"

#include <tickwell/transfer.h>

static const char frame_prefix[] = "frame.";

static const char *const frame_names[FRAME_EVENT_COUNT] = {
    [FRAME_VARIABLE_UPDATE_STARTED] = TW_VARIABLE_UPDATE_STARTED,
    [FRAME_VARIABLE_UPDATE_COMPLETED] = TW_VARIABLE_UPDATE_COMPLETED,
    [FRAME_FIXED_UPDATE_STARTED] = TW_FIXED_UPDATE_STARTED,
    [FRAME_INPUTS_APPLIED] = TW_INPUTS_APPLIED,
    [FRAME_FIXED_UPDATE_COMPLETED] = TW_FIXED_UPDATE_COMPLETED,
    [FRAME_SUBMISSION_STARTED] = TW_SUBMISSION_STARTED,
    [FRAME_SUBMISSION_COMPLETED] = TW_SUBMISSION_COMPLETED,
    [FRAME_DESERIALIZE_STARTED] = TW_DESERIALIZE_STARTED,
    [FRAME_DESERIALIZE_COMPLETED] = TW_DESERIALIZE_COMPLETED,
    [FRAME_FIXED_PAUSE_CHANGED] = TW_FIXED_PAUSE_CHANGED,
    [FRAME_READY] = TW_READY,
    [FRAME_STOPPING] = TW_STOPPING,
    [FRAME_SHUTDOWN] = TW_SHUTDOWN,
    [FRAME_BEFORE_SYSTEM] = TW_BEFORE_SYSTEM,
    [FRAME_REQUIREMENT_TESTED] = TW_REQUIREMENT_TESTED,
};

static tw_type frame_layout(enum frame_event event)
{
    tw_type layout = {.size = sizeof layout, .alignment = 1};

    if (event == FRAME_READY)
        layout = *TW_TYPE_OF(tw_ready);
    else if (event == FRAME_REQUIREMENT_TESTED)
        layout = *TW_TYPE_OF(tw_requirement);
    else if (event == FRAME_FIXED_PAUSE_CHANGED)
        layout = *TW_TYPE_OF(tw_pause_change);
    else if (event == FRAME_VARIABLE_UPDATE_STARTED || event == FRAME_VARIABLE_UPDATE_COMPLETED)
        layout = *TW_TYPE_OF(tw_variable_update);
    layout.name = frame_names[event];
    return layout;
}

static int compare_index(const void *key, const struct sorted_node *node)
{
    const struct event *event = key;

    return event->index < SORTED_RECORD(node, struct event, in_registered)->index ? -1 : 1;
}

static void list_as_registered(struct events *events, struct event *event)
{
    sorted_insert(&events->registered, &event->in_registered, event, compare_index);
}

bool events_init(struct events *events)
{
    for (enum frame_event i = 0; i < FRAME_EVENT_COUNT; i++) {
        struct event *event = &events->frames[i];

        *event = (struct event){.layout = frame_layout(i), .builtin = true, .index = i};
        list_as_registered(events, event);
        if (!array_push(&events->all, event) ||
            !map_put_text(&events->by_name, event->layout.name, event))
            return false;
    }
    return true;
}

void events_free(struct events *events)
{
    for (size_t i = FRAME_EVENT_COUNT; i < events->all.count; i++) {
        struct event *event = events->all.items[i];

        array_free(&event->registrants);
        memory_free(event->storage);
        memory_free(event);
    }
    array_free(&events->all);
    map_free(&events->by_name);
}

struct event *events_find(const struct events *events, const char *name)
{
    struct event *event = map_get_text(&events->by_name, name);

    return event && event_is_registered(event) ? event : NULL;
}

struct event *events_at(const struct events *events, size_t index)
{
    const struct sorted_node *node = sorted_at(&events->registered, index);

    return SORTED_RECORD(node, struct event, in_registered);
}

tw_status events_unknown(const struct events *events, const char *name, struct error *error)
{
    struct suggestion suggestion = {.word = name};

    for (size_t i = 0; i < events->all.count; i++) {
        if (event_is_registered(events->all.items[i]))
            suggestion_consider(&suggestion, events->all.items[i]->layout.name);
    }
    error_set(error, TW_BAD_INPUT, "no plugin registers the event \"%s\"", name);
    return error_suggest(error, &suggestion);
}

struct event *events_resolve(const struct events *events, const tw_type *type, struct error *error)
{
    if (layout_check(type, error) != TW_OK)
        return NULL;

    struct event *event = events_find(events, type->name);
    if (!event) {
        events_unknown(events, type->name, error);
    } else if (event->builtin) {
        error_set(error, TW_BAD_INPUT, "only the host sends \"%s\"", type->name);
    } else if (!layout_equal(&event->layout, type, error)) {
        error_prefix(error, "event \"%s\" was registered by plugin \"%s\" with another layout: ",
                     type->name, event->registrants.items[0]->plugin);
    } else {
        return event;
    }
    return NULL;
}

static struct event *create(struct events *events, const tw_type *type)
{
    struct event *event = memory_zeroed(1, sizeof *event);
    tw_type *storage = layout_copy(type);

    if (event && storage && array_reserve_more(&events->all, 1) &&
        array_reserve(&event->registrants, 1) &&
        map_put_text(&events->by_name, storage->name, event)) {
        event->storage = storage;
        event->layout = *storage;
        event->index = events->all.count;
        array_put(&events->all, event);
        return event;
    }
    if (event)
        array_free(&event->registrants);
    memory_free(event);
    memory_free(storage);
    return NULL;
}

static bool redefine(struct events *events, struct event *event, const tw_type *type)
{
    tw_type *storage = layout_copy(type);

    if (!storage)
        return false;
    map_find_text(&events->by_name, type->name)->text = storage->name;
    memory_free(event->storage);
    event->storage = storage;
    event->layout = *storage;
    event->last_payload = NULL;
    return true;
}

static bool join(struct events *events, struct event *event, struct author *registrant)
{
    for (size_t i = 0; i < event->registrants.count; i++) {
        if (event->registrants.items[i]->owner == registrant->owner)
            return true;
    }
    if (!array_push(&event->registrants, registrant))
        return false;
    if (event->registrants.count == 1)
        list_as_registered(events, event);
    return true;
}

static tw_status check_new_event(const tw_type *type, struct error *error)
{
    if (layout_check(type, error) != TW_OK)
        return error->status;
    if (strchr(type->name, '*') || strncmp(type->name, frame_prefix, strlen(frame_prefix)) == 0)
        return error_set(error, TW_BAD_INPUT,
                         "event \"%s\": a name may not hold \"*\" or start with \"%s\"", type->name,
                         frame_prefix);
    return TW_OK;
}

struct event *events_register(struct events *events, const tw_type *type, struct author *registrant,
                              enum registration *outcome, struct error *error)
{
    if (check_new_event(type, error) != TW_OK)
        return NULL;

    struct event *event = map_get_text(&events->by_name, type->name);
    if (!event) {
        *outcome = EVENT_CREATED;
        event = create(events, type);
    } else {
        *outcome =
            layout_equal(&event->layout, type, error) && enums_agree(&event->layout, type, error)
                ? EVENT_JOINED
                : EVENT_RESHAPED;
        if (*outcome == EVENT_RESHAPED && event->registrants.count) {
            error_prefix(error, "event \"%s\" has different layouts in plugins \"%s\" and \"%s\": ",
                         type->name, event->registrants.items[0]->plugin, registrant->plugin);
            return NULL;
        }
        if (!event->registrants.count && !redefine(events, event, type))
            event = NULL;
    }
    if (event && join(events, event, registrant))
        return event;
    error_no_memory(error);
    return NULL;
}

void events_drop_owner(struct events *events, owner_id owner)
{
    for (size_t i = 0; i < events->all.count; i++) {
        struct event *event = events->all.items[i];

        event->last_payload = NULL;
        for (size_t j = event->registrants.count; j-- > 0;) {
            if (event->registrants.items[j]->owner != owner)
                continue;
            array_remove(&event->registrants, j);
            if (!event->registrants.count)
                sorted_remove(&events->registered, &event->in_registered);
        }
    }
}
