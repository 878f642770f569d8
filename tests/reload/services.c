/* Tables of functions that plugins offer each other. */
#include "reload/harness.h"

typedef struct Prices {
    int32_t (*of)(tw_context *tw, const struct Prices *prices, int32_t count);
    void (*raise)(tw_context *tw, const struct Prices *prices);
} Prices;
typedef struct {
    int32_t price;
} Shop;
typedef struct {
    int32_t amount;
} Bill;

TW_TYPE(Shop, price);
TW_TYPE(Bill, amount);

enum { BILLS = 2000 };

static const Prices *prices;
static size_t offered_bytes;

static int32_t price_of(tw_context *tw, const Prices *table, int32_t count)
{
    return tw_provider_state(tw, table, Shop)->price * count;
}

static void raise_price(tw_context *tw, const Prices *table)
{
    tw_provider_state(tw, table, Shop)->price++;
}

static tw_status init_shop(tw_context *tw)
{
    const Prices table = {price_of, raise_price};

    tw_state(tw, Shop)->price = 3;
    return tw_offer_service(tw, "prices", (uint32_t)tw_config_integer(tw, "version", 1), &table,
                            offered_bytes);
}

static void open_shop(void)
{
    open_world("threads = 2\nreload = yes");
    offered_bytes = sizeof(Prices);
    ADD_PLUGIN(.name = "shop", .state = TW_TYPE_OF(Shop), .init = init_shop);
}

static void pay(tw_context *tw, const tw_batch *batch)
{
    Bill *bills = tw_write(batch, Bill);

    for (size_t i = 0; i < batch->count; i++)
        bills[i].amount = prices->of(tw, prices, 2);
}

static tw_batch_fn *customer_system = pay;

static tw_status init_customer(tw_context *tw)
{
    prices = tw_use(tw, "prices", 1, Prices);
    tw_component(tw, Bill);
    return tw_register_system(tw, TW_DESC(tw_system_desc, .name = "pay", .query = "mut Bill",
                                          .run = customer_system, .flags = TW_PARALLEL));
}

static void add_customer(void)
{
    ADD_PLUGIN(.name = "customer", .init = init_customer, .needs = "shop");
}

START_TEST(a_service_reaches_its_providers_state_from_jobs)
{
    tw_entity bills[BILLS];

    add_customer();
    tw_spawn_many(tw_test_start(test), BILLS, bills, tw_default(Bill));
    prices->raise(host, prices);
    tw_test_step(test, 1);
    for (size_t i = 0; i < BILLS; i++)
        ck_assert_int_eq(tw_get(host, bills[i], Bill)->amount, 8);
    say(tw_provider(host, prices), "hello");
    assert_log("shop: hello\n");
}

static void haggle(tw_context *tw, const tw_batch *batch TW_UNUSED)
{
    prices->raise(tw, prices);
}

START_TEST(a_job_that_writes_a_providers_state_fails_the_run)
{
    customer_system = haggle;
    add_customer();
    tw_spawn_with(tw_test_start(test), tw_default(Bill));
    customer_system = pay;
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
    assert_contains(tw_error(host), "state");
}

START_TEST(another_version_or_a_smaller_table_fails_the_load)
{
    tw_test_set(test, "shop", "version", _i ? "1" : "2");
    offered_bytes = sizeof(Prices) / 2;
    add_customer();
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("plugin \"customer\"");
    assert_logged(_i ? "rebuild both" : "service \"prices\"; plugin \"shop\" offers version 2");
}

START_TEST(two_plugins_cannot_offer_one_service)
{
    ADD_PLUGIN(.name = "rival", .state = TW_TYPE_OF(Shop), .init = init_shop);
    ck_assert_int_eq(tw_world_start(world), TW_BAD_INPUT);
    assert_logged("plugin \"shop\" already offers version 1 of service \"prices\"");
}

START_TEST(an_optional_service_may_be_absent)
{
    tw_test_start(test);
    ck_assert_ptr_null(tw_find_service(host, "pricse", 1, sizeof(Prices)));
    assert_contains(tw_error(host), "did you mean \"prices\"?");
    ck_assert_ptr_nonnull(tw_find_service(host, "prices", 1, sizeof(Prices)));
    tw_test_step(test, 1);
}

START_TEST(a_table_that_the_host_did_not_give_is_misuse)
{
    ck_assert_int_eq(price_of(tw_test_start(test), &(Prices){0}, 1), 0);
    ck_assert_int_eq(tw_world_step(world), TW_MISUSE);
}

START_TEST(a_reload_may_not_take_away_a_service_that_is_in_use)
{
    add_customer();
    tw_test_start(test);
    prices->raise(host, prices);
    tw_test_set(test, "shop", "version", "2");
    ck_assert_int_eq(tw_world_reload(world, "shop"), TW_BAD_INPUT);
    assert_logged("service \"prices\" is no longer offered, but plugin \"customer\" uses it");
    ck_assert_int_eq(prices->of(host, prices, 1), 4);
}

TCase *services_case(void)
{
    TCase *tests = world_case("services", open_shop);

    tcase_add_test(tests, a_service_reaches_its_providers_state_from_jobs);
    tcase_add_test(tests, a_job_that_writes_a_providers_state_fails_the_run);
    tcase_add_loop_test(tests, another_version_or_a_smaller_table_fails_the_load, 0, 2);
    tcase_add_test(tests, two_plugins_cannot_offer_one_service);
    tcase_add_test(tests, an_optional_service_may_be_absent);
    tcase_add_test(tests, a_table_that_the_host_did_not_give_is_misuse);
    tcase_add_test(tests, a_reload_may_not_take_away_a_service_that_is_in_use);
    return tests;
}
