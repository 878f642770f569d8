#include "desk.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Lives on the stack of the thread that waits. */
struct ticket {
    struct ticket *next;
    const struct request *request;
    struct reply reply; /* its status is zero until it is answered */
};

struct desk {
    pthread_mutex_t lock;
    pthread_cond_t answered;
    struct ticket *first;
    atomic_bool busy; /* whether there is a `first`, so that a quiet tick takes no lock */
    bool closed;
};

struct desk *desk_new(void)
{
    struct desk *desk = calloc(1, sizeof *desk);

    if (desk) {
        pthread_mutex_init(&desk->lock, NULL);
        pthread_cond_init(&desk->answered, NULL);
    }
    return desk;
}

void desk_free(struct desk *desk)
{
    if (!desk)
        return;
    pthread_cond_destroy(&desk->answered);
    pthread_mutex_destroy(&desk->lock);
    free(desk);
}

struct reply desk_ask(struct desk *desk, const struct request *request)
{
    struct ticket ticket = {.request = request};
    struct ticket **end = &desk->first;

    pthread_mutex_lock(&desk->lock);
    if (!desk->closed) {
        while (*end)
            end = &(*end)->next;
        *end = &ticket;
        desk->busy = true;
    }
    while (!desk->closed && !ticket.reply.status)
        pthread_cond_wait(&desk->answered, &desk->lock);
    pthread_mutex_unlock(&desk->lock);
    /* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): whoever woke us unlinked the ticket
     */
    return ticket.reply.status ? ticket.reply
                               : reply_error(MHD_HTTP_SERVICE_UNAVAILABLE, "the world is stopping");
}

bool desk_is_busy(const struct desk *desk)
{
    return desk->busy;
}

const struct request *desk_peek(struct desk *desk)
{
    pthread_mutex_lock(&desk->lock);
    const struct request *request = desk->first ? desk->first->request : NULL;
    pthread_mutex_unlock(&desk->lock);
    return request;
}

void desk_answer(struct desk *desk, struct reply reply)
{
    pthread_mutex_lock(&desk->lock);
    desk->first->reply = reply;
    desk->first = desk->first->next;
    desk->busy = desk->first != NULL;
    pthread_cond_broadcast(&desk->answered);
    pthread_mutex_unlock(&desk->lock);
}

void desk_close(struct desk *desk)
{
    pthread_mutex_lock(&desk->lock);
    desk->closed = true;
    desk->first = NULL;
    desk->busy = false;
    pthread_cond_broadcast(&desk->answered);
    pthread_mutex_unlock(&desk->lock);
}
