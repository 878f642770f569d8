#include "transport.h"

#include <enet/enet.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    CHANNELS = 2, /* so that inputs never wait behind a snapshot */
    IP_AND_UDP_HEADERS = 28,
    COMMAND_BYTES = 256, /* about what ENet allocates for a packet, beside its contents */
    MOST_OVERHEAD = 1024 * COMMAND_BYTES,
    MOST_UNACKNOWLEDGED = 1024,
    FIRST_RETRY_MILLISECONDS = 150,
    LAST_RETRY_MILLISECONDS = 10,
    LINGER_MILLISECONDS = 1500,
    JOINERS_LINGER_MILLISECONDS = 400
};

struct transport {
    ENetHost *host;
    ENetPacket *received;
    uint32_t timeout; /* in milliseconds */
    uint64_t bytes_sent;
    size_t unacknowledged[MOST_LINKS]; /* the reliable packets that ENet still holds */
};

static atomic_bool has_started_enet;

bool transport_is_available(void)
{
    return true;
}

/* ENet's own choice is to abort, although each of its calls can report the failure. */
static void go_on_without_memory(void)
{
}

static bool start_enet(void)
{
    has_started_enet = true;
    return !enet_initialize_with_callbacks(ENET_VERSION,
                                           &(ENetCallbacks){.no_memory = go_on_without_memory});
}

/* ENet may stay in the process after this plugin's code has gone. */
__attribute__((destructor)) static void leave_enet(void)
{
    if (has_started_enet)
        enet_initialize_with_callbacks(ENET_VERSION, &(ENetCallbacks){.no_memory = abort});
}

static size_t overhead_of(ENetList *commands)
{
    size_t bytes = 0;

    for (ENetListIterator at = enet_list_begin(commands); at != enet_list_end(commands);
         at = enet_list_next(at))
        bytes += COMMAND_BYTES + ((const ENetIncomingCommand *)at)->fragmentCount / CHAR_BIT;
    return bytes;
}

/* ENet limits the contents of the packets that wait for an earlier one or for a fragment. It limits
 * neither their number nor their maps of fragments, whose size the sender chooses. */
static bool has_piled_up(ENetPeer *peer)
{
    size_t bytes = 0;

    for (size_t i = 0; i < peer->channelCount; i++)
        bytes += overhead_of(&peer->channels[i].incomingReliableCommands) +
                 overhead_of(&peer->channels[i].incomingUnreliableCommands);
    return bytes > MOST_OVERHEAD;
}

/* ENet reads hundreds of datagrams before it returns, and asks this whether to skip each. */
static int comes_from_a_pile(ENetHost *host, ENetEvent *event)
{
    (void)event;
    for (ENetPeer *peer = host->peers; peer < host->peers + host->peerCount; peer++) {
        if (peer->address.host == host->receivedAddress.host &&
            peer->address.port == host->receivedAddress.port && has_piled_up(peer))
            return 1;
    }
    return 0;
}

static bool open_host(struct transport *transport, struct endpoint *endpoint,
                      const ENetAddress *address)
{
    ENetHost *host = endpoint->listens ? enet_host_create(address, MOST_LINKS, CHANNELS, 0, 0)
                                       : enet_host_create(NULL, 1, CHANNELS, 0, 0);

    transport->host = host;
    if (!host || fcntl(host->socket, F_SETFD, FD_CLOEXEC))
        return false;
    host->maximumPacketSize = endpoint->listens ? MOST_BYTES_TO_LISTENER : MOST_BYTES_FROM_LISTENER;
    host->maximumWaitingData = 2 * host->maximumPacketSize;
    host->intercept = comes_from_a_pile;
    if (endpoint->listens) {
        endpoint->port = host->address.port;
        return true;
    }

    ENetPeer *peer = enet_host_connect(host, address, CHANNELS, 0);
    if (peer) {
        peer->roundTripTime = FIRST_RETRY_MILLISECONDS;
        enet_peer_timeout(peer, 0, transport->timeout, transport->timeout);
    }
    return peer != NULL;
}

struct transport *transport_open(struct endpoint *endpoint, double timeout, const char **reason)
{
    ENetAddress address = {.port = endpoint->port};

    if (!start_enet() || enet_address_set_host(&address, endpoint->host)) {
        *reason = "no IPv4 address has that name";
        return NULL;
    }

    struct transport *transport = calloc(1, sizeof *transport);
    if (transport) {
        transport->timeout = (uint32_t)(timeout * 1000);
        if (open_host(transport, endpoint, &address))
            return transport;
    }
    *reason = strerror(errno);
    if (transport)
        enet_host_destroy(transport->host);
    free(transport);
    return NULL;
}

static bool has_links(const ENetHost *host)
{
    for (size_t i = 0; i < host->peerCount; i++) {
        if (host->peers[i].state != ENET_PEER_STATE_DISCONNECTED)
            return true;
    }
    return false;
}

/* ENet doubles its wait after each loss, so at its usual pace few tries would fit before the end.
 */
static void hurry(ENetPeer *peer)
{
    ENetList *sent = &peer->sentReliableCommands;

    peer->roundTripTime = LAST_RETRY_MILLISECONDS;
    peer->roundTripTimeVariance = 0;
    peer->nextTimeout = enet_time_get();
    for (ENetListIterator at = enet_list_begin(sent); at != enet_list_end(sent);
         at = enet_list_next(at))
        ((ENetOutgoingCommand *)at)->roundTripTimeout = LAST_RETRY_MILLISECONDS;
}

void transport_close(struct transport *transport)
{
    if (!transport)
        return;

    const bool is_joiner = transport->host->peerCount == 1;
    const double deadline =
        transport_time(transport) +
        (is_joiner ? JOINERS_LINGER_MILLISECONDS : LINGER_MILLISECONDS) / 1000.0;
    for (size_t link = 0; link < transport->host->peerCount; link++) {
        ENetPeer *peer = &transport->host->peers[link];

        hurry(peer);
        /* A joiner has nothing left to say, and the listener may be waiting for it to go. */
        if (is_joiner)
            enet_peer_disconnect(peer, 0);
        else
            transport_hang_up(transport, (int)link);
    }
    while (has_links(transport->host) && transport_time(transport) < deadline)
        transport_receive(transport, 2);
    enet_packet_destroy(transport->received);
    enet_host_destroy(transport->host);
    free(transport);
}

/* ENet's counters have only 32 bits. */
static void count_sent(struct transport *transport)
{
    ENetHost *host = transport->host;

    transport->bytes_sent +=
        host->totalSentData + (uint64_t)host->totalSentPackets * IP_AND_UDP_HEADERS;
    host->totalSentData = host->totalSentPackets = 0;
}

static struct arrival find_overflow(struct transport *transport)
{
    ENetHost *host = transport->host;

    for (size_t link = 0; link < host->peerCount; link++) {
        if (has_piled_up(&host->peers[link]) ||
            transport->unacknowledged[link] > MOST_UNACKNOWLEDGED) {
            enet_peer_disconnect_now(&host->peers[link], 0);
            return (struct arrival){.kind = ARRIVAL_OVERFLOW, .link = (int)link};
        }
    }
    return (struct arrival){0};
}

struct arrival transport_receive(struct transport *transport, uint32_t wait_milliseconds)
{
    ENetEvent event;

    enet_packet_destroy(transport->received);
    transport->received = NULL;

    const int got = enet_host_service(transport->host, &event, wait_milliseconds);
    count_sent(transport);
    if (got <= 0)
        return find_overflow(transport);

    struct arrival arrival = {ARRIVAL_CLOSE, (int)(event.peer - transport->host->peers), {0}};
    if (event.type == ENET_EVENT_TYPE_CONNECT) {
        arrival.kind = ARRIVAL_OPEN;
        enet_peer_timeout(event.peer, 0, transport->timeout, transport->timeout);
        /* Otherwise it would drop inputs whenever the round trip varies. */
        event.peer->packetThrottleDeceleration = 0;
    } else if (event.type == ENET_EVENT_TYPE_RECEIVE) {
        arrival.kind = ARRIVAL_PACKET;
        arrival.packet = (struct parser){event.packet->data, event.packet->dataLength, false};
        transport->received = event.packet;
    }
    return arrival;
}

static void count_as_gone(ENetPacket *packet)
{
    size_t *unacknowledged = packet->userData;

    --*unacknowledged;
}

bool transport_send(struct transport *transport, int link, const struct packet *packet,
                    bool reliable)
{
    ENetPeer *peer = &transport->host->peers[link];

    if (peer->state != ENET_PEER_STATE_CONNECTED)
        return true;

    ENetPacket *copy = enet_packet_create(packet->bytes, packet->size,
                                          reliable ? ENET_PACKET_FLAG_RELIABLE
                                                   : ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT);
    if (copy && reliable) {
        transport->unacknowledged[link]++;
        copy->userData = &transport->unacknowledged[link];
        copy->freeCallback = count_as_gone;
    }

    /* The limit is meant for what comes in, but ENet has one for both ways. */
    const size_t limit = transport->host->maximumPacketSize;
    transport->host->maximumPacketSize = MOST_BYTES_FROM_LISTENER;

    const bool is_queued = copy && enet_peer_send(peer, !reliable, copy) == 0;
    transport->host->maximumPacketSize = limit;
    if (!is_queued)
        enet_packet_destroy(copy);
    return is_queued;
}

void transport_flush(struct transport *transport)
{
    enet_host_flush(transport->host);
    count_sent(transport);
}

void transport_hang_up(struct transport *transport, int link)
{
    ENetPeer *peer = &transport->host->peers[link];

    if (peer->state != ENET_PEER_STATE_DISCONNECT_LATER)
        enet_peer_disconnect_later(peer, 0);
}

void transport_name(const struct transport *transport, int link, char name[NAME_SIZE])
{
    const ENetAddress *address = &transport->host->peers[link].address;
    char host[INET_ADDRSTRLEN] = "";

    enet_address_get_host_ip(address, host, sizeof host);
    (void)snprintf(name, NAME_SIZE, "%s:%u", host, address->port);
}

double transport_round_trip(const struct transport *transport, int link)
{
    return transport->host->peers[link].roundTripTime / 1000.0;
}

double transport_time(const struct transport *transport)
{
    struct timespec now;

    (void)transport;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

uint64_t transport_bytes_sent(const struct transport *transport)
{
    return transport->bytes_sent;
}
