#include "request_queue.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Lives on the stack of the thread that waits. */
struct waiter {
    struct waiter *next;
    const struct request *request;
    struct reply reply; /* its status is zero until it is answered */
};

struct request_queue {
    pthread_mutex_t lock;
    pthread_cond_t answered;
    struct waiter *first;
    atomic_bool busy; /* whether there is a `first`, so that a quiet tick takes no lock */
    bool closed;
};

struct request_queue *request_queue_new(void)
{
    struct request_queue *queue = calloc(1, sizeof *queue);

    if (queue) {
        pthread_mutex_init(&queue->lock, NULL);
        pthread_cond_init(&queue->answered, NULL);
    }
    return queue;
}

void request_queue_free(struct request_queue *queue)
{
    if (!queue)
        return;
    pthread_cond_destroy(&queue->answered);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

struct reply request_queue_ask(struct request_queue *queue, const struct request *request)
{
    struct waiter waiter = {.request = request};
    struct waiter **end = &queue->first;

    pthread_mutex_lock(&queue->lock);
    if (!queue->closed) {
        while (*end)
            end = &(*end)->next;
        *end = &waiter;
        queue->busy = true;
    }
    while (!queue->closed && !waiter.reply.status)
        pthread_cond_wait(&queue->answered, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): whoever woke us unlinked the waiter
     */
    return waiter.reply.status ? waiter.reply
                               : reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "the world is stopping");
}

bool request_queue_has_any(const struct request_queue *queue)
{
    return queue->busy;
}

const struct request *request_queue_peek(struct request_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    const struct request *request = queue->first ? queue->first->request : NULL;
    pthread_mutex_unlock(&queue->lock);
    return request;
}

void request_queue_answer(struct request_queue *queue, struct reply reply)
{
    pthread_mutex_lock(&queue->lock);
    queue->first->reply = reply;
    queue->first = queue->first->next;
    queue->busy = queue->first != NULL;
    pthread_cond_broadcast(&queue->answered);
    pthread_mutex_unlock(&queue->lock);
}

void request_queue_close(struct request_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->closed = true;
    queue->first = NULL;
    queue->busy = false;
    pthread_cond_broadcast(&queue->answered);
    pthread_mutex_unlock(&queue->lock);
}
