/* What a submission does about watched components: comparing, indexes, the policies of links and
 * TW_MODIFIED. None of it is called in a world that watches nothing. Those that return a bool are
 * false without memory. */
#pragma once
#include "change/changes.h"

static inline bool changes_are_watched(const struct changes *changes)
{
    return UNLIKELY(changes->watches.all.count);
}

/* Compares the rows that were written. */
bool watching_compare(struct changes *changes);
/* The same, and brings the indexes up to date. */
bool watching_settle(struct changes *changes);

/* Must follow a failure of any of these but watching_see_off. It fails the run, and as the indexes
 * may now be wrong, the world watches nothing any more. */
tw_status watching_fail(struct changes *changes) __attribute__((cold));

/* Around the rows' moves: the first once a pass has its memory, and the second once its values are
 * written. */
bool watching_see_off(struct changes *changes);
bool watching_receive(struct changes *changes);

/* Whether a pass would have something to tell observers of TW_MODIFIED. If not, it forgets the old
 * values, so the indexes must be up to date. */
bool modified_is_due(const struct changes *changes);
/* Tells them. */
bool modified_deliver(struct changes *changes);
/* For the batch of such an observer: copies the rows' values as they were before. */
void modified_old_values(const struct watched *watch, const struct store *store,
                         const tw_entity *entities, size_t count, char *values);

/* Whether a submission has policies to apply. In a part of a larger world it leaves them waiting.
 */
bool links_are_due(const struct changes *changes);
/* Writes, or queues the commands that the policies call for, and those that queued destroys lead
 * to. The indexes must be up to date. */
bool links_apply_policies(struct changes *changes, bool *has_acted);
