/* HTTP and its guards. Each connection has a thread of its own, which never touches the world: it
 * queues a request only once that has arrived whole and has passed every check. */
#pragma once
#include "request_queue.h"

enum { TOKEN_LENGTH = 32 };

struct address {
    uint16_t port;                /* zero for any that is free */
    char token[TOKEN_LENGTH + 1]; /* empty for a new one */
};

struct server;

/* Listens on 127.0.0.1, and fills in what `address` leaves open. Null on failure, with errno. */
struct server *server_start(struct address *address, struct request_queue *queue);

/* Drops all connections; close the queue first. Null is ignored. */
void server_stop(struct server *server);
