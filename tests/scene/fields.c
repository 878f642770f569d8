#include "scenes.h"

#include <float.h>
#include <math.h>

static const tw_field a_float = {"x", TW_FLOAT, 0, sizeof(float), 0};
static const tw_field a_double = {"x", TW_DOUBLE, 0, sizeof(double), 0};

static const char *formatted(const tw_field *field, const void *value)
{
    static char text[64];

    tw_format_field(field, value, text, sizeof text);
    return text;
}

START_TEST(reals_print_in_their_shortest_exact_form)
{
    static const struct {
        double value;
        const char *text;
    } doubles[] = {{0.1, "0.1"},
                   {-7, "-7"},
                   {1200, "1200"},
                   {0.1 + 0.2, "0.30000000000000004"},
                   {1e23, "1e23"},
                   {0.000025, "0.000025"},
                   {1.5e-7, "1.5e-7"},
                   {5e-324, "5e-324"},
                   {DBL_MAX, "1.7976931348623157e308"},
                   {0x1p-44, "5.684341886080802e-14"}};

    for (size_t i = 0; i < sizeof doubles / sizeof *doubles; i++)
        ck_assert_str_eq(formatted(&a_double, &doubles[i].value), doubles[i].text);
    ck_assert_str_eq(formatted(&a_float, &(float){0.1F}), "0.1");
    ck_assert_str_eq(formatted(&a_float, &(float){FLT_MAX}), "3.4028235e38");
    ck_assert_str_eq(formatted(&a_float, &(float){FLT_TRUE_MIN}), "1e-45");
    ck_assert_str_eq(formatted(&a_float, &(float){INFINITY}), "\"Infinity\"");
}
END_TEST

static void check_round_trip(const tw_field *field, const void *value)
{
    const char *text = formatted(field, value);
    uint64_t parsed = 0;

    if (tw_parse_field(tw, field, &parsed, text) != TW_OK ||
        (!strstr(text, "NaN") && memcmp(&parsed, value, field->bytes) != 0))
        ck_abort_msg("%s does not read back", text);
}

START_TEST(reals_of_any_bits_read_back_exactly)
{
    uint64_t bits = 1;

    for (int i = 0; i < 20000; i++) {
        bits = bits * 6364136223846793005U + 1442695040888963407U;
        check_round_trip(&a_double, &bits);
        check_round_trip(&a_float, &(uint32_t){(uint32_t)(bits >> 32)});
    }
    /* Its shortest form, read as a double and then rounded again, gives its neighbour. */
    check_round_trip(&a_float, &(float){7.038531e-26F});
    check_round_trip(&a_float, &(float){FLT_MAX});
}
END_TEST

START_TEST(text_is_escaped_and_handles_are_numbers)
{
    const Link link = {.target = {5, 2}};
    Link parsed = {.spares[0] = {1, 1}};
    char text[64];

    ck_assert_str_eq(
        formatted(tw_find_field(TW_TYPE_OF(Body), "label"), &(Body){.label = "\"\n\33é\xC2\x9B"}),
        "\"\\\"\\n\\u001bé\\u009b\"");
    tw_format_value(TW_TYPE_OF(Link), &link, text, sizeof text);
    ck_assert_str_eq(text, quoted("{'target': '5:2', 'spares': [null, null]}"));
    assert_ok(tw_parse_value(tw, TW_TYPE_OF(Link), &parsed, text));
    ck_assert(tw_same(parsed.target, link.target) && tw_is_null(parsed.spares[0]));
    ck_assert_int_eq(tw_parse_value(tw, TW_TYPE_OF(Link), &parsed, quoted("{'target': '5'}")),
                     TW_BAD_INPUT);
}
END_TEST

START_TEST(formatting_reports_the_full_length_and_keeps_to_the_capacity)
{
    const Position position = {1, 2};
    char text[] = "........";

    ck_assert_uint_eq(tw_format_value(TW_TYPE_OF(Position), &position, NULL, 0), 16);
    ck_assert_uint_eq(tw_format_value(TW_TYPE_OF(Position), &position, text, 5), 16);
    ck_assert_mem_eq(text, "{\"x\"\0...", 8);
}
END_TEST

START_TEST(a_refused_parse_changes_nothing)
{
    Body body = default_body;

    ck_assert_int_eq(tw_parse_value(tw, TW_TYPE_OF(Body), &body, quoted("{'mass': 2, 'solid': 0}")),
                     TW_BAD_INPUT);
    ck_assert_str_eq(tw_error(tw), "Body.solid: expected true or false, found 0");
    ck_assert_int_eq(
        tw_parse_field(tw, tw_find_field(TW_TYPE_OF(Body), "sides"), &body, "[5, 1e9]"),
        TW_BAD_INPUT);
    ck_assert(body.mass == 1.5 && body.sides[0] == 1);
    assert_ok(tw_parse_field(tw, tw_find_field(TW_TYPE_OF(Body), "pos.y"), &body, " 4 "));
    ck_assert(body.pos.y == 4 && body.pos.x == 0);
}
END_TEST

TCase *fields_case(void)
{
    TCase *tests = scene_case("fields");

    tcase_add_test(tests, reals_print_in_their_shortest_exact_form);
    tcase_add_test(tests, reals_of_any_bits_read_back_exactly);
    tcase_add_test(tests, text_is_escaped_and_handles_are_numbers);
    tcase_add_test(tests, formatting_reports_the_full_length_and_keeps_to_the_capacity);
    tcase_add_test(tests, a_refused_parse_changes_nothing);
    return tests;
}
