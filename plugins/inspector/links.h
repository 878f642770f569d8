/* An entity's links, in both directions. Each list has an entry for each linked field. */
#pragma once
#include "reply.h"

json_t *links_from(tw_context *tw, tw_entity entity);
json_t *links_to(tw_context *tw, tw_entity entity);
