/* The settings `scatter.PREFAB = COUNT`, which fill a new world. */
#pragma once
#include <tickwell.h>

enum { MOST_SCATTERED_PREFABS = 64 };

typedef struct {
    size_t count;
    struct {
        const char *key;
        size_t instances;
    } prefabs[MOST_SCATTERED_PREFABS];
    tw_subscription check;
} tw_spawner_state;

TW_OPAQUE_TYPE(tw_spawner_state);

void scatter_init(tw_context *tw);
void scatter_shutdown(tw_context *tw);
