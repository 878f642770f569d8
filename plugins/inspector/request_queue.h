/* Where the threads of connections leave requests for the world's thread, and wait for replies.
 * The lock is never held while a socket is used or a reply is made. */
#pragma once
#include "reply.h"
#include "request.h"

struct request_queue;

/* Null without memory. */
struct request_queue *request_queue_new(void);
/* Once no thread is inside request_queue_ask. Null is ignored. */
void request_queue_free(struct request_queue *queue);

/* For connections: waits until the request is answered or the queue closes. */
struct reply request_queue_ask(struct request_queue *queue, const struct request *request);

/* For the world's thread. */
bool request_queue_has_any(const struct request_queue *queue);
/* The oldest request, which stays until it is answered, or null. */
const struct request *request_queue_peek(struct request_queue *queue);
void request_queue_answer(struct request_queue *queue, struct reply reply);
/* Turns away those that wait, and all that come later. */
void request_queue_close(struct request_queue *queue);
