/* Queries and iterations, for the running callback. */
#pragma once
#include "context/context.h"

/* A query that is resolved now or, while plugins initialise, at world_resolve_queries. Null with
 * the reason in `error`. */
tw_query *context_query(tw_context *tw, const char *text, enum query_kind kind,
                        struct author *author, struct error *error);

/* Starts a cursor for the running callback; false after reporting a misuse. */
bool thread_start_cursor(struct thread_state *thread, struct cursor *cursor, const tw_query *query,
                         const char *call);

/* Whether a running callback has an iteration open; over `query`, unless that is null. */
bool thread_is_iterating(struct thread_state *thread, const tw_query *query);

/* False, after reporting the misuse, if the query is for entities that the callback never sees. */
bool thread_may_ask(struct thread_state *thread, const tw_query *query, const char *call);
