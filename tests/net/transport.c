/* Two transports on 127.0.0.1: the bounds on what a peer can make ENet hold, and what happens when
 * memory runs out or the last packet is lost. */
#include "support/allocator.h"
#include "support/support.h"

#include <enet/enet.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#define calloc allocator_calloc
#define free allocator_free
#include "../../plugins/net/transport_enet.c" /* NOLINT(bugprone-suspicious-include) */
#undef calloc
#undef free

static struct transport *listener, *joiner;
static struct packet greeting;

/* Runs both ends until the listener has such an arrival. */
static bool arrives(enum arrival_kind kind)
{
    const double deadline = transport_time(listener) + 20;

    while (transport_time(listener) < deadline) {
        transport_receive(joiner, 0);
        if (transport_receive(listener, 1).kind == kind)
            return true;
    }
    return false;
}

static bool open_both(void)
{
    struct endpoint endpoint = {"127.0.0.1", 0, true};
    const char *reason = NULL;

    listener = transport_open(&endpoint, 60, &reason);
    endpoint.listens = false;
    joiner = listener ? transport_open(&endpoint, 60, &reason) : NULL;
    if (!joiner)
        assert_contains(reason, "memory");
    return joiner != NULL;
}

static void connect_both(void)
{
    allocator_install(SIZE_MAX);
    ck_assert(open_both() && arrives(ARRIVAL_OPEN));
    packet_begin(&greeting, PACKET_HELLO);
}

static void close_at_once(struct transport *transport)
{
    for (size_t link = 0; transport && link < transport->host->peerCount; link++)
        enet_peer_reset(&transport->host->peers[link]);
    transport_close(transport);
}

static void close_both(void)
{
    close_at_once(listener);
    close_at_once(joiner);
    packet_free(&greeting);
}

START_TEST(packets_that_are_acknowledged_do_not_pile_up)
{
    for (int i = 0; i < 2 * MOST_UNACKNOWLEDGED; i++) {
        transport_send(listener, 0, &greeting, true);
        transport_send(joiner, 0, &greeting, true);
        ck_assert(arrives(ARRIVAL_PACKET));
    }
}
END_TEST

START_TEST(a_peer_that_acknowledges_nothing_is_cut_off)
{
    for (int i = 0; i <= MOST_UNACKNOWLEDGED; i++)
        transport_send(listener, 0, &greeting, true);
    ck_assert_int_eq(transport_receive(listener, 0).kind, ARRIVAL_OVERFLOW);
    ck_assert_uint_eq(listener->unacknowledged[0], 0);
}
END_TEST

START_TEST(packets_behind_one_that_never_comes_are_cut_off)
{
    joiner->host->peers->channels->outgoingReliableSequenceNumber++;
    for (int i = 0; i <= MOST_OVERHEAD / COMMAND_BYTES; i++)
        ck_assert(!enet_peer_send(joiner->host->peers, 0,
                                  enet_packet_create("", 1, ENET_PACKET_FLAG_RELIABLE)));
    ck_assert(arrives(ARRIVAL_OVERFLOW));
}
END_TEST

/* ENet's clock runs fast here. */
START_TEST(an_oversized_packet_is_never_taken_and_ends_its_connection)
{
    static uint8_t bytes[MOST_BYTES_TO_LISTENER + 1];

    ck_assert(
        transport_send(joiner, 0, &(struct packet){.bytes = bytes, .size = sizeof bytes}, true));
    for (int seconds = 0; transport_receive(joiner, 0).kind != ARRIVAL_CLOSE; seconds++) {
        ck_assert_int_lt(seconds, 1000);
        ck_assert_int_ne(transport_receive(listener, 0).kind, ARRIVAL_PACKET);
        enet_time_set(enet_time_get() + 1000);
    }
}
END_TEST

START_TEST(a_lost_packet_is_soon_sent_again_when_closing)
{
    struct pollfd socket = {.fd = joiner->host->socket, .events = POLLIN};
    char datagram[ENET_PROTOCOL_MAXIMUM_MTU];

    transport_flush(listener);
    transport_receive(joiner, 0);
    listener->host->peers->roundTripTime = 50000;
    transport_send(listener, 0, &greeting, true);
    transport_flush(listener);
    do
        ck_assert(poll(&socket, 1, 20000) == 1 && read(socket.fd, datagram, sizeof datagram) > 0);
    while (poll(&socket, 1, 0) == 1);

    const uint64_t sent = transport_bytes_sent(listener);
    hurry(listener->host->peers);
    enet_time_set(enet_time_get() + LAST_RETRY_MILLISECONDS);
    transport_receive(listener, 0);
    ck_assert_uint_gt(transport_bytes_sent(listener), sent);
}
END_TEST

static void *allocate_for_enet(size_t bytes)
{
    return allocator_realloc(NULL, bytes);
}

/* The listener sends a packet of several fragments. After a refusal, ENet's clock runs fast. */
static void send_a_world(void)
{
    static uint8_t bytes[4000] = {[3999] = 7};
    const struct packet world = {.bytes = bytes, .size = sizeof bytes};

    for (int rounds_left = 20; rounds_left > 0; rounds_left -= allocator_has_refused()) {
        const struct arrival at_listener = transport_receive(listener, 0);
        const struct arrival at_joiner = transport_receive(joiner, !allocator_has_refused());

        if (at_listener.kind == ARRIVAL_OPEN &&
            !transport_send(listener, at_listener.link, &world, true))
            break;
        if (at_joiner.kind == ARRIVAL_PACKET) {
            ck_assert_uint_eq(at_joiner.packet.left, sizeof bytes);
            ck_assert_mem_eq(at_joiner.packet.at, bytes, sizeof bytes);
            return;
        }
        if (allocator_has_refused())
            enet_time_set(enet_time_get() + 500);
    }
    ck_assert(allocator_has_refused());
}

START_TEST(each_refused_allocation_gives_an_error_or_a_loss_and_no_leak)
{
    size_t number = 0;

    enet_initialize_with_callbacks(
        ENET_VERSION, &(ENetCallbacks){.malloc = allocate_for_enet, .free = allocator_free});
    do {
        allocator_install(SIZE_MAX);
        allocator_refuse(++number, _i);
        if (open_both())
            send_a_world();
        close_both();
        ck_assert_msg(!allocator_bytes(), "a leak after refusing allocation %zu", number);
    } while (allocator_has_refused());
    ck_assert_uint_gt(number, 20);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("transport");
    TCase *tests = tcase_create("transport");

    tcase_add_checked_fixture(tests, connect_both, close_both);
    tcase_add_test(tests, packets_that_are_acknowledged_do_not_pile_up);
    tcase_add_test(tests, a_peer_that_acknowledges_nothing_is_cut_off);
    tcase_add_test(tests, packets_behind_one_that_never_comes_are_cut_off);
    tcase_add_test(tests, an_oversized_packet_is_never_taken_and_ends_its_connection);
    tcase_add_test(tests, a_lost_packet_is_soon_sent_again_when_closing);
    suite_add_tcase(suite, tests);

    TCase *memory = tcase_create("memory");
    tcase_add_loop_test(memory, each_refused_allocation_gives_an_error_or_a_loss_and_no_leak, 0, 2);
    suite_add_tcase(suite, memory);
    return suite;
}
