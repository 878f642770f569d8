/* Giving ghosts their originals' new values between two systems, in place and with no submission.
 */
#pragma once
#include "state.h"

/* For all ranks, when none has submitted changes since the last hand-over. */
void refresh_ghosts(struct shard *shard);
