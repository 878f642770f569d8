/* The world checksum, whole and in named parts. */
#pragma once
#include "context/world.h"

struct checksum_part {
    /* A component's name, "(entities)", "(names)", "(parents)" or a plugin's; the world owns it. */
    const char *name;
    bool is_state; /* of the plugin `name` */
    uint64_t value;
};

static inline bool checksum_part_is(const struct checksum_part *part, const char *name,
                                    bool is_state)
{
    return part->is_state == is_state && strcmp(part->name, name) == 0;
}

typedef ARRAY(struct checksum_part) checksum_parts;

/* What tw_checksum gives. `parts`, unless null, is filled with those that make it up; a component
 * that nobody has is left out. False without memory. */
bool world_checksum(tw_world *world, uint64_t *checksum, checksum_parts *parts);
