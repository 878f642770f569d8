/* What a pass owes its debug hooks. They follow the commands one by one, where all else sees only
 * the net effect, so this is worked out before the pass is planned. */
#pragma once
#include "change/commands.h"

struct changes;

/* An entity gains or loses a component. */
struct hook_call {
    enum operation operation; /* OP_ADD or OP_REMOVE */
    tw_entity entity;
    const struct type *type;
    size_t value; /* where its copy starts in `values` */
    struct author *author;
    const char *site;
};

struct hook_calls {
    ARRAY(struct hook_call) list;
    struct map latest; /* by word_key: one more than the place of the last call */
    byte_array values;
};

/* Lists the calls for the queued commands, once destroys have reached the descendants. False
 * without memory. */
bool debug_hooks_plan(struct changes *changes);
/* Makes them, after the pass has been applied. */
void debug_hooks_call(struct changes *changes);

void hook_calls_free(struct hook_calls *calls);
