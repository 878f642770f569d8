/* What a world's configuration says about its schedule, as plain data. */
#pragma once
#include "base/author.h"

#include <stdint.h>

enum rule_kind {
    RULE_LISTED,       /* the next system in `order` */
    RULE_SECTION,      /* only checks that the system exists */
    RULE_ENABLED,      /* `value` is 0 or 1 */
    RULE_EVERY,        /* `value` is at least 1 */
    RULE_SUBMIT_AFTER, /* `value` is 0 or 1 */
    RULE_BEFORE,       /* `other` has names joined by commas; they add to those in code */
    RULE_AFTER,
    RULE_GROUP,   /* makes the group exist */
    RULE_MEMBER,  /* `other` is one of the group's systems */
    RULE_REQUIRED /* `other` is the group's query, or empty for none */
};

struct rule {
    enum rule_kind kind;
    uint32_t value;
    /* "fish.hunt", or "@menu" for a group; if none has exactly that name, case is ignored. */
    const char *system;
    const char *other;
    const char *origin;          /* "world.ini:12" */
    const struct author *author; /* the plugin that declares a group; null in the configuration */
};

typedef ARRAY(struct rule) rule_array;

#define GROUP_NAME_RULE \
    "its name must have 1 to 255 bytes, without spaces, any of ,|!? or an @ at the start"

static inline bool name_is_group(const char *name)
{
    return *name == '@';
}
