#include "cli/sweep_axis.h"

#include "cli/console.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t"
enum { FROM, TO, STEP, PARTS, MOST_PLACES = 40 };

/* `digits` over ten to the `places`. */
struct decimal {
    int64_t digits;
    long places;
    bool overflows;
};

static void shift(struct decimal *number, int digit)
{
    number->overflows |= __builtin_mul_overflow(number->digits, 10, &number->digits) ||
                         __builtin_add_overflow(number->digits, digit, &number->digits);
}

/* Returns what follows the number and the spaces after it; null if none starts here. */
static const char *scan_decimal(const char *text, struct decimal *number)
{
    const char *at = text + strspn(text, SPACES);
    const int sign = *at == '-' ? -1 : 1;
    bool has_point = false;
    bool has_digit = false;

    *number = (struct decimal){0};
    for (at += *at == '-' || *at == '+'; strspn(at, DIGITS) || (*at == '.' && !has_point); at++) {
        if (*at != '.')
            shift(number, sign * (*at - '0'));
        number->places += has_point;
        has_point |= *at == '.';
        has_digit |= *at != '.';
    }
    if ((*at == 'e' || *at == 'E') && strspn(at + 1 + (at[1] == '-' || at[1] == '+'), DIGITS)) {
        char *end = NULL;
        const long exponent = strtol(at + 1, &end, 10);

        number->overflows |= exponent < -MOST_PLACES || exponent > MOST_PLACES;
        number->places -= number->overflows ? 0 : exponent;
        at = end;
    }
    return has_digit ? at + strspn(at, SPACES) : NULL;
}

/* Whether it was meant for one, rightly written or not. */
static bool looks_like_range(const char *text)
{
    const char *start = text + strspn(text, SPACES "+-.:");
    const char *after = start + strspn(start, DIGITS ".");

    return strspn(start, DIGITS) && (strchr(text, ':') || (!*after && strstr(start, "..")));
}

static enum exit_status refuse_range(const struct axis *axis, const char *text)
{
    const char *colon = strchr(text, ':');
    const char *middle = colon ? colon : strstr(text, "..");
    const char *second = middle ? middle + (colon ? 1 : strspn(middle, ".")) : "";
    char first[AXIS_NUMBER_SIZE];
    struct decimal from, to;

    snprintf(first, sizeof first, "%.*s", middle ? (int)(middle - text) : 0, text);

    const char *after_first = scan_decimal(first, &from), *after_second = scan_decimal(second, &to);
    if (after_first && !*after_first && after_second && !*after_second) {
        /* The step is one in the last place that was written. */
        const long places = from.places > to.places ? from.places : to.places;
        const char *sign = strtod(second, NULL) < strtod(first, NULL) ? "-" : "";

        return console_refuse(
            "--vary %s=%s: a range is FROM:TO:STEP; did you mean \"%s:%s:%s%s%0*d\"?", axis->key,
            text, first, second, sign, places > 0 ? "0." : "", places > 0 ? (int)places : 1, 1);
    }
    return console_refuse(
        "--vary %s=%s: a range is three numbers, FROM:TO:STEP, with decimal points "
        "and no commas, as in 0:1:0.25; put other text in quotes",
        axis->key, text);
}

static enum exit_status read_range(struct axis *axis, const char *text)
{
    struct decimal numbers[PARTS];
    const char *at = text;
    long places = 0;
    bool overflows = false;
    int64_t span = 0;

    for (size_t i = 0; i < PARTS; i++, at++) {
        at = scan_decimal(at, &numbers[i]);
        if (!at || *at != (i == STEP ? '\0' : ':'))
            return refuse_range(axis, text);
        places = numbers[i].places > places ? numbers[i].places : places;
    }
    for (size_t i = 0; i < PARTS; i++) {
        for (; numbers[i].places < places; numbers[i].places++)
            shift(&numbers[i], 0);
        overflows |= numbers[i].overflows;
    }
    axis->from = numbers[FROM].digits;
    axis->step = numbers[STEP].digits;
    axis->places = (int)places;
    if (overflows || places > MOST_PLACES ||
        __builtin_sub_overflow(numbers[TO].digits, axis->from, &span) || span == INT64_MIN)
        return console_refuse("--vary %s=%s: a range may span at most 18 digits", axis->key, text);
    if (!axis->step)
        return console_refuse("--vary %s=%s: the step, which comes last, is 0", axis->key, text);
    if (span && (span < 0) != (axis->step < 0))
        return console_refuse("--vary %s=%s: the step leads away from the end; make it %s",
                              axis->key, text, span < 0 ? "negative" : "positive");
    axis->count = (uint64_t)(span / axis->step) + 1;
    if (span && axis->count == 1)
        return console_refuse("--vary %s=%s: the step is longer than the range; the order is "
                              "FROM:TO:STEP",
                              axis->key, text);
    return STATUS_SUCCESS;
}

static size_t trimmed_length(const char *text, size_t length)
{
    while (length && strchr(SPACES, text[length - 1]))
        length--;
    return length;
}

/* As in world.ini, a comma in quotes ends no item, and empty items are left out. */
static enum exit_status read_list(struct axis *axis, const char *text)
{
    for (const char *at = text; *(at += strspn(at, SPACES ","));) {
        const char *close = *at == '"' || *at == '\'' ? strchr(at + 1, *at) : NULL;
        const char *end = strchrnul(close ? close : at, ',');
        const int length = (int)trimmed_length(at, (size_t)(end - at));
        const int marks = close == at + length - 1;

        if (!words_add(&axis->items, "%.*s", length, at) ||
            !words_add(&axis->cells, "%.*s", length - 2 * marks, at + marks))
            return console_fail("out of memory");
        if (looks_like_range(axis->items.items[axis->count++]))
            return refuse_range(axis, text);
        at = end;
    }
    return axis->count
               ? STATUS_SUCCESS
               : console_refuse("--vary %s has no values; give a,b,c or FROM:TO:STEP", axis->key);
}

enum exit_status axis_read(struct axis *axis, const char *text)
{
    const char *start = text + strspn(text, SPACES);
    const char *equals = strchrnul(start, '=');

    axis->key = strndup(start, trimmed_length(start, (size_t)(equals - start)));
    if (!axis->key)
        return console_fail("out of memory");
    if (!*equals || !strchr(axis->key, '.'))
        return console_refuse("--vary %s: expected SECTION.KEY=VALUES, as in "
                              "plugin.fish.appetite=1,2,5 or plugin.fish.appetite=0:1:0.25",
                              text);
    return looks_like_range(equals + 1) ? read_range(axis, equals + 1)
                                        : read_list(axis, equals + 1);
}

void axis_free(struct axis *axis)
{
    free(axis->key);
    words_free(&axis->items);
    words_free(&axis->cells);
}

static const char *number_at(const struct axis *axis, uint64_t index, char room[AXIS_NUMBER_SIZE])
{
    const int64_t value = axis->from + (int64_t)index * axis->step;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int places = axis->places;

    for (; places && size % 10 == 0; places--)
        size /= 10;

    const int length =
        snprintf(room, AXIS_NUMBER_SIZE, "%s%.*" PRIu64, value < 0 ? "-" : "", places + 1, size);
    if (places) {
        memmove(room + length - places + 1, room + length - places, (size_t)places + 1);
        room[length - places] = '.';
    }
    return room;
}

const char *axis_setting(const struct axis *axis, uint64_t index, char room[AXIS_NUMBER_SIZE])
{
    return axis->items.count ? axis->items.items[index] : number_at(axis, index, room);
}

const char *axis_cell(const struct axis *axis, uint64_t index, char room[AXIS_NUMBER_SIZE])
{
    return axis->cells.count ? axis->cells.items[index] : number_at(axis, index, room);
}
