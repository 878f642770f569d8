/* What a world's configuration says about its schedule, as plain data. */
#pragma once
#include "base/array.h"

#include <stdint.h>

enum rule_kind {
    RULE_LISTED,       /* the next system in `order` */
    RULE_SECTION,      /* only checks that the system exists */
    RULE_ENABLED,      /* `value` is 0 or 1 */
    RULE_EVERY,        /* `value` is at least 1 */
    RULE_SUBMIT_AFTER, /* `value` is 0 or 1 */
    RULE_BEFORE,       /* `other` has names joined by commas; they add to those in code */
    RULE_AFTER
};

struct rule {
    enum rule_kind kind;
    uint32_t value;
    const char *system; /* "fish.hunt"; if none has exactly that name, case is ignored */
    const char *other;
    const char *origin; /* "world.ini:12" */
};

typedef ARRAY(struct rule) rule_array;
