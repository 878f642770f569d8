/* The bounds on what a peer can make ENet hold, between two transports on 127.0.0.1. */
#include "../../plugins/net/transport_enet.c" /* NOLINT(bugprone-suspicious-include) */
#include "support/support.h"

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

static void connect_both(void)
{
    struct endpoint endpoint = {"127.0.0.1", 0, true};
    const char *reason = NULL;

    listener = transport_open(&endpoint, 60, &reason);
    endpoint.listens = false;
    joiner = transport_open(&endpoint, 60, &reason);
    ck_assert(listener && joiner && arrives(ARRIVAL_OPEN));
    packet_begin(&greeting, PACKET_HELLO);
}

static void close_both(void)
{
    enet_peer_reset(listener->host->peers);
    enet_peer_reset(joiner->host->peers);
    transport_close(listener);
    transport_close(joiner);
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

Suite *test_suite(void)
{
    Suite *suite = suite_create("transport");
    TCase *tests = tcase_create("transport");

    tcase_add_checked_fixture(tests, connect_both, close_both);
    tcase_add_test(tests, packets_that_are_acknowledged_do_not_pile_up);
    tcase_add_test(tests, a_peer_that_acknowledges_nothing_is_cut_off);
    tcase_add_test(tests, packets_behind_one_that_never_comes_are_cut_off);
    suite_add_tcase(suite, tests);
    return suite;
}
