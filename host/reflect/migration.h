/* What values lose on their way to another layout. Each caller decides which losses it can bear. */
#pragma once
#include "reflect/convert.h"

enum loss {
    LOSS_OF_PLACE, /* a field, or the end of an array, is gone from the layout */
    LOSS_OF_VALUE  /* the field is there, but cannot hold what it had */
};

struct loss_policy {
    /* `what` names a field for LOSS_OF_PLACE, and is a sentence otherwise. */
    bool (*accepts)(void *data, enum loss loss, const char *what);
    void *data;
};

/* Tells the policy of each field that does not carry over, until it refuses one. */
bool migration_judge_fields(const tw_type *from, const tw_type *to,
                            const struct loss_policy *policy);

/* Judges `count` values and converts them to `out`. A null policy accepts every loss. TW_BAD_INPUT
 * if one is refused, or TW_NO_MEMORY. */
tw_status migration_run(char *out, const tw_type *to, const char *values, const tw_type *from,
                        size_t count, const struct loss_policy *policy);
