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
    /* Called in a read-only frame of the subscription's author. */
    void (*notify)(const struct hook *hook, const struct change_note *note);
    /* A debug hook has a type and an operation. One with neither is told everything, and makes
     * observers record whose change they were called after. */
    const struct type *type;
    enum operation operation;
};

/* Subscribes a copy of `model`, whose callback, topic and `notify` are set. Null without memory. */
tw_subscription hooks_add(struct changes *changes, const struct hook *model);

/* The `notify` of a debug hook, whose callback is a tw_hook_fn. */
void hook_call_debug(const struct hook *hook, const struct change_note *note);

/* For a pass: whether a hook needs the old values of a move; room for finding authors; the calls.
 */
bool hooks_need_old_values(const struct changes *changes, const struct move *move);
bool hooks_reserve(struct changes *changes);
void hooks_notify(struct changes *changes);
