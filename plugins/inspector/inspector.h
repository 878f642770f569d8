/* The plugin's state. */
#pragma once
#include "server.h"
#include "step_budget.h"
#include "stopwatch.h"

typedef struct Inspector {
    struct address address;
    struct request_queue *queue;
    struct server *server;
    tw_subscription subscriptions;
    struct step_budget budget;
    struct stopwatch ticks;
} Inspector;
TW_OPAQUE_TYPE(Inspector);
