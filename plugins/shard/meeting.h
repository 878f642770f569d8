/* Where the ranks wait for each other. All that they do together starts with a meeting, so ranks
 * that have gone different ways fail with a message instead of waiting for ever. */
#pragma once
#include "state.h"

enum occasion {
    AT_START,
    AT_STEP,
    AT_SYSTEM,
    AT_REQUIREMENT,
    AT_HAND_OVER,
    AT_POLICIES,
    AT_TOTAL,
    AT_SUMMARY,
    AT_SAVE,
    AT_LOAD,
    AT_END,
    AT_GIVING_UP
};

enum concern {
    IS_QUITTING = 1,
    IS_UNSETTLED = 2,
    HAS_MAIL = 4,
    IS_CROWDED = 8,
    HAS_STRANGERS = 16,
    HAS_READ_GHOSTS = 32,
    HAS_NAMELESS = 64,
    HAS_WRITTEN = 128, /* something that the ghosts do not show yet */
    HAS_NEW_VALUES = 256,
    HAS_SUBMITTED = 512,
    HAS_MATCH = 1024,
    HAS_APPLIED_POLICIES = 2048
};

struct minutes {
    uint64_t load;      /* of all ranks: how many entities have a place */
    uint64_t most_load; /* of any one */
    uint64_t concerns;  /* of any one */
};

/* For all ranks. All zeroes on failure. */
struct minutes meet(struct shard *shard, enum occasion occasion, uint64_t concerns);
