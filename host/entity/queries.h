/* Queries and iterations, for the running callback. */
#pragma once
#include "context/context.h"

/* A query that is resolved now or, while plugins initialise, at world_resolve_queries. Null with
 * the reason in `error`. */
tw_query *context_query(tw_context *tw, const char *text, enum query_kind kind,
                        struct author *author, struct error *error);

/* Starts a cursor for the running callback; false after reporting a misuse. */
bool lane_start_cursor(struct lane *lane, struct cursor *cursor, const tw_query *query,
                       const char *call);

/* Whether a running callback has an iteration open; over `query`, unless that is null. */
bool lane_is_iterating(struct lane *lane, const tw_query *query);
