/* Which handlers and observers may race at all, so that the others need not be watched. It errs
 * towards yes: disposed subscriptions are not forgotten, and a pattern counts for every event. */
#pragma once
#include "base/subscription.h"

/* Zeroed is empty. */
struct rivals {
    /* By a hash of priority and topic: one more than the only owner, or SEVERAL. */
    struct map owners;
    uint64_t last_id; /* of the subscriptions that are counted */
};

/* Counts the subscriptions that are new. False without memory. */
bool rivals_update(struct rivals *rivals, const struct subscriptions *list);
/* Whether another plugin may be called in the same delivery, at the same priority. */
bool rivals_exist(const struct rivals *rivals, const struct subscription *subscription);
void rivals_free(struct rivals *rivals);
