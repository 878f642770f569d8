/* The per-entity hook under debug hooks and the journal. It runs once a pass has been applied and
 * before its observers, and costs nothing while no hook exists. */
#pragma once
#include "change/changes.h"

/* One part of the net effect on one entity. */
struct change_note {
    /* OP_SPAWN or OP_DESTROY once per entity, with a null type; OP_ADD or OP_REMOVE per component,
     * also for those of a spawned or destroyed entity. */
    enum operation operation;
    tw_cause cause;
    tw_entity entity;
    const struct type *type;
    const void *value;           /* as in a column; the old one if it is removed; null for a tag */
    const struct author *author; /* who had the last word; follow `after` for the chain */
    const char *site;
};

struct hook {
    struct subscription subscription;
    struct changes *changes;
    /* A tracing hook has this, and is told every net effect in a read-only frame of the
     * subscription's author. It makes observers record whose change they were called after. */
    void (*notify)(const struct hook *hook, const struct change_note *note);
    /* A debug hook has these instead, and a tw_hook_fn as its callback. */
    const struct type *type;
    enum operation operation;
};

/* Subscribes a copy of `model`, whose callback and topic are set. Null without memory. */
tw_subscription hooks_add(struct changes *changes, const struct hook *model);

/* Starts a hook's read-only frame, for calls_leave to end. */
void hook_enter(const struct hook *hook, struct frame *frame);

/* For a pass with tracing hooks: room for finding authors, and the calls. */
bool hooks_reserve(struct changes *changes);
void hooks_notify(struct changes *changes);
