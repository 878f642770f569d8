/* A JSON Schema of the scenes that a world can load, for editors. */
#pragma once
#include "context/world.h"

#include <tickwell/scenes.h>

/* TW_FAILED if `write` refuses, or TW_NO_MEMORY; either leaves the message to the caller. */
tw_status scene_schema_write(const tw_world *world, tw_write_fn *write, void *data);
