/* The plugins of a world. */
#pragma once
#include "world/world.h"

/* Sets world->plugins. False without memory; plugins_free is right either way. */
bool plugins_create(tw_world *world);
/* Called after tw_world_shutdown. Frees the plugins' states. */
void plugins_free(tw_world *world);
