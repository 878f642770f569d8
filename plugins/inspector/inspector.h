/* The plugin's state. */
#pragma once
#include "keeper.h"
#include "server.h"
#include "stopwatch.h"

typedef struct Inspector {
    struct address address;
    struct desk *desk;
    struct server *server;
    tw_subscription subscriptions;
    struct keeper keeper;
    struct stopwatch ticks;
} Inspector;
TW_OPAQUE_TYPE(Inspector);
