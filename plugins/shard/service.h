/* What other plugins and the command call. */
#pragma once
#include "state.h"

/* In init: offers the services, and gives the subscription that they need. */
tw_subscription offer_services(tw_context *tw);
