/* All that the outside contributes to a tick, as plain data that can be recorded and played back.
 */
#pragma once
#include <tickwell/reflect.h>

enum outside_kind {
    OUTSIDE_VALUE,   /* an input; `moment` is the step that applied it, from 0 in its tick */
    OUTSIDE_EVENT,   /* likewise */
    OUTSIDE_ARRIVAL, /* a post from a shared bus; `moment` is the sync, from 0 in its tick */
    OUTSIDE_POST,    /* sent by the embedding program before the tick */
    OUTSIDE_EMIT,    /* likewise */
    OUTSIDE_EDIT,    /* a value that was amended before the tick */
    OUTSIDE_SWITCH   /* likewise a system's switch, as one byte */
};

struct outside_item {
    enum outside_kind kind;
    uint32_t moment;
    const char *name; /* of the component, the event or the system */
    tw_entity entity; /* null for an untargeted event */
    const void *bytes;
    size_t size;
};

static inline bool outside_precedes_tick(enum outside_kind kind)
{
    return kind >= OUTSIDE_POST;
}

struct tick_script {
    double dt;
    uint32_t steps;
    bool paused;                      /* once the `input` systems had run */
    bool resumes;                     /* the tick had begun already, and goes on with a step */
    bool halts;                       /* the tick ends with its last step */
    const struct outside_item *items; /* in the order in which they took effect */
    size_t item_count;
};
