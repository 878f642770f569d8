/* Subscriptions without a name of their own are named after what they listen to, so several may
 * share an author. Their ranks tell them apart. A rank follows from the subscriptions that there
 * are, not from those that there were, so a reload or a load that makes the same ones gives the
 * same. */
#pragma once
#include "base/subscription.h"

/* Puts a new subscription last among those of its author and target. `target` is a handle's key, or
 * zero for none. Gives the handle back or, without memory, disposes of it and gives null. */
tw_subscription namesakes_enrol(struct subscriptions *list, tw_subscription handle,
                                uint64_t target);
/* As it is freed, so that no rank changes during a delivery. */
void namesakes_leave(struct subscription *subscription);

/* From zero, which is also that of one that never joined. Those with a target come after those
 * without, which hear the same events. */
uint64_t namesakes_rank(const struct subscription *subscription);
