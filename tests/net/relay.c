/* Usage: relay PORT ROUND_TRIP_MS LOSS_PERCENT
 * A bad network in front of 127.0.0.1:PORT. It prints the port that it listens on. In each
 * direction it loses that share of the datagrams, doubles one in twenty, and varies the delay by a
 * quarter either way, which reorders them. On SIGTERM it prints the most bytes a second, with the
 * headers of IP and UDP, that one peer sent and that one peer was sent. */
#include <arpa/inet.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <tickwell/random.h>
#include <time.h>

enum { MOST_PEERS = 32, MOST_HELD = 4096, DATAGRAM_SIZE = 1500, HEADERS = 28 };

struct peer {
    struct sockaddr_in address;
    double first_heard, last_heard;
    double bytes[2]; /* from it, and to it */
};

struct datagram {
    double due;
    int socket;
    struct sockaddr_in to;
    size_t size;
    char bytes[DATAGRAM_SIZE];
};

/* The first faces the peers; each of the others faces the listener for one peer. */
static struct pollfd sockets[1 + MOST_PEERS];
static struct peer peers[MOST_PEERS];
static size_t peer_count;
static struct datagram held[MOST_HELD];
static size_t held_count;
static tw_random chance = {1};
static double delay, loss;
static volatile sig_atomic_t stopping;

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static struct pollfd open_socket(void)
{
    const struct sockaddr_in address = loopback(0);
    const int descriptor = socket(AF_INET, SOCK_DGRAM, 0);

    if (descriptor < 0 || bind(descriptor, (const struct sockaddr *)&address, sizeof address)) {
        perror("relay");
        exit(1);
    }
    return (struct pollfd){.fd = descriptor, .events = POLLIN};
}

static size_t find_peer(const struct sockaddr_in *address)
{
    size_t index = 0;

    while (index < peer_count && peers[index].address.sin_port != address->sin_port)
        index++;
    if (index == peer_count && index < MOST_PEERS) {
        peers[peer_count++] = (struct peer){.address = *address, .first_heard = now()};
        sockets[peer_count] = open_socket();
    }
    return index;
}

static void take(size_t from, uint16_t listener_port)
{
    struct datagram datagram;
    struct sockaddr_in sender = {0};
    const ssize_t size = recvfrom(sockets[from].fd, datagram.bytes, DATAGRAM_SIZE, MSG_DONTWAIT,
                                  (struct sockaddr *)&sender, &(socklen_t){sizeof sender});

    if (size < 0)
        return;

    const size_t index = from ? from - 1 : find_peer(&sender);
    if (index == MOST_PEERS)
        return;
    peers[index].bytes[from != 0] += (double)size + HEADERS;
    peers[index].last_heard = now();
    datagram.size = (size_t)size;
    datagram.socket = sockets[from ? 0 : index + 1].fd;
    datagram.to = from ? peers[index].address : loopback(listener_port);
    if (tw_random_double(&chance) < loss)
        return;
    for (int copies = tw_random_below(&chance, 20) ? 1 : 2; copies && held_count < MOST_HELD;
         copies--) {
        datagram.due = now() + delay * (0.75 + tw_random_double(&chance) / 2);
        held[held_count++] = datagram;
    }
}

/* Returns the milliseconds until the next is due. */
static int pass_on(void)
{
    const double time = now();
    double next = time + 0.1;

    for (size_t i = held_count; i-- > 0;) {
        const struct datagram *datagram = &held[i];

        if (datagram->due > time) {
            next = datagram->due < next ? datagram->due : next;
            continue;
        }
        (void)sendto(datagram->socket, datagram->bytes, datagram->size, 0,
                     (const struct sockaddr *)&datagram->to, sizeof datagram->to);
        held[i] = held[--held_count];
    }
    return (int)((next - time) * 1000) + 1;
}

static double highest_rate(int direction)
{
    double highest = 0;

    for (const struct peer *peer = peers; peer < peers + peer_count; peer++) {
        const double rate = peer->bytes[direction] / (peer->last_heard - peer->first_heard);

        highest = rate > highest ? rate : highest;
    }
    return highest;
}

static void stop(int number TW_UNUSED)
{
    stopping = 1;
}

int main(int count, char **arguments)
{
    struct sockaddr_in own = {0};

    if (count != 4)
        return 2;
    delay = strtod(arguments[2], NULL) / 2000;
    loss = strtod(arguments[3], NULL) / 100;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop}, NULL);
    sockets[0] = open_socket();
    if (getsockname(sockets[0].fd, (struct sockaddr *)&own, &(socklen_t){sizeof own}) ||
        printf("%u\n", ntohs(own.sin_port)) < 0 || fflush(stdout))
        return 1;
    while (!stopping) {
        const size_t watched = 1 + peer_count;
        const int ready = poll(sockets, watched, pass_on());

        for (size_t i = 0; ready > 0 && i < watched; i++) {
            if (sockets[i].revents)
                take(i, (uint16_t)strtoul(arguments[1], NULL, 10));
        }
    }
    printf("%.0f %.0f\n", highest_rate(0), highest_rate(1));
    return 0;
}
