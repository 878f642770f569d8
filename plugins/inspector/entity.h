/* What the routes that concern one entity share. */
#pragma once
#include "reply.h"
#include "request.h"

/* The status is zero if the request names an entity that exists. */
struct reply entity_find(tw_context *tw, const struct request *request, tw_entity *entity);
struct reply entity_describe(tw_context *tw, tw_entity entity);
