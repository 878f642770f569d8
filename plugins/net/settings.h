/* The plugin's section of world.ini. */
#pragma once
#include "transport.h"

#include <tickwell.h>

enum { MOST_INPUT_DELAY = 30, MOST_ROLLBACK = 60 };

struct settings {
    bool is_match;
    struct endpoint endpoint;
    bool is_server;
    uint64_t players;
    uint64_t input_delay;
    uint64_t max_rollback;
    bool has_input_delay; /* if not, a peer that connects takes the listener's */
    bool has_max_rollback;
    uint64_t stop_at; /* UINT64_MAX if it is not given */
    double timeout;
    const char *desync_folder;
};

/* During init. A bad one fails the load. */
struct settings settings_read(tw_context *tw);
