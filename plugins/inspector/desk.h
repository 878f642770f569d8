/* Where the threads of connections leave requests for the world's thread, and wait for replies.
 * The lock is never held while a socket is used or a reply is made. */
#pragma once
#include "reply.h"
#include "request.h"

struct desk;

/* Null without memory. */
struct desk *desk_new(void);
/* Once no thread is inside desk_ask. Null is ignored. */
void desk_free(struct desk *desk);

/* For connections: waits until the request is answered or the desk closes. */
struct reply desk_ask(struct desk *desk, const struct request *request);

/* For the world's thread. */
bool desk_is_busy(const struct desk *desk);
/* The oldest request, which stays until it is answered, or null. */
const struct request *desk_peek(struct desk *desk);
void desk_answer(struct desk *desk, struct reply reply);
/* Turns away those that wait, and all that come later. */
void desk_close(struct desk *desk);
