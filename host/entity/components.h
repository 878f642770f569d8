/* What the start of a world does about its components. */
#pragma once
#include "context/world.h"

/* Queues the singletons that the global entity lacks. */
void world_add_singletons(tw_world *world);

/* Warns of each cleanup component that no system or observer handles. */
void world_check_cleanup(tw_world *world);

/* Registers a type for the caller's plugin. Null after failing the load. */
struct type *context_register_type(tw_context *tw, const tw_component_desc *desc, const char *call);
