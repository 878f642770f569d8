/* Which components are sparse. */
#pragma once
#include "context/world.h"

/* Once plugins have initialised, and before queries are resolved: gives each component the storage
 * that its registrants ask for and that its users can work with. False without memory. */
bool world_choose_storage(tw_world *world);
