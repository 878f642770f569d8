/* What the start of a world does about its components. */
#pragma once
#include "context/world.h"

/* Queues the singletons that the global entity lacks. */
void world_add_singletons(tw_world *world);

/* Warns of each cleanup component that no system or observer handles. */
void world_check_cleanup(tw_world *world);
