/* Observers that the host subscribes for a plugin. */
#pragma once
#include "context/context.h"

/* Subscribes an observer under an author of the caller's choice, as for a system's own handlers.
 * An `automatic` one is left to the host to dispose. */
tw_subscription context_observe(tw_context *tw, const tw_observer_desc *desc, struct author *author,
                                bool automatic);
