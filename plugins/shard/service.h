/* What other plugins and the command call. */
#pragma once
#include "state.h"

/* Starts MPI, if it has not been started. */
struct shard *shard_joined(struct shard *shard);

/* In init: offers the services, and gives the subscription that they need. */
tw_subscription offer_services(tw_context *tw);
