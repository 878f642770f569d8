/* Packets to and from other peers, over numbered links. One that connects has only link 0. */
#pragma once
#include "wire.h"

enum {
    MOST_LINKS = 16,
    NAME_SIZE = 32,
    MOST_BYTES_TO_LISTENER = 256 << 10,
    MOST_BYTES_FROM_LISTENER = 64 << 20,
    DATAGRAM_OVERHEAD = 40 /* the headers of IP, UDP and ENet */
};

struct endpoint {
    char host[256];
    uint16_t port;
    bool listens;
};

enum arrival_kind {
    ARRIVAL_NONE,
    ARRIVAL_OPEN,
    ARRIVAL_PACKET,
    ARRIVAL_CLOSE,
    ARRIVAL_OVERFLOW /* more packets wait, either way, than an honest peer would leave; the link is
                        closed */
};

struct arrival {
    enum arrival_kind kind;
    int link;
    struct parser packet; /* lasts until the next is received */
};

struct transport;

/* False in a build without ENet. */
bool transport_is_available(void);

/* Null on failure, with the reason. A port of 0 becomes the one that was chosen. */
struct transport *transport_open(struct endpoint *endpoint, double timeout, const char **reason);
/* Gives what has been sent reliably a moment to arrive. Null is ignored. */
void transport_close(struct transport *transport);

struct arrival transport_receive(struct transport *transport, uint32_t wait_milliseconds);

/* Reliable packets arrive once and in order; of the others, late ones are lost too. False without
 * memory. A link that has closed takes anything. */
bool transport_send(struct transport *transport, int link, const struct packet *packet,
                    bool reliable);
void transport_flush(struct transport *transport);

/* Closes a link once its reliable packets have arrived. */
void transport_hang_up(struct transport *transport, int link);

void transport_name(const struct transport *transport, int link, char name[NAME_SIZE]);
/* In seconds. */
double transport_round_trip(const struct transport *transport, int link);
double transport_time(const struct transport *transport);
/* In all, with the headers of IP and UDP. */
uint64_t transport_bytes_sent(const struct transport *transport);
