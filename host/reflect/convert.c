#include "reflect/convert.h"

#include "reflect/enums.h"

#include <inttypes.h>

/* Rows are converted in blocks that stay in the cache while each field is carried over. */
enum { BLOCK_BYTES = 16384 };

static bool is_number(uint32_t kind)
{
    return kind <= TW_BOOL;
}

ALWAYS_INLINE void copy_element(void *to, const void *from, size_t size)
{
    if (size == 1)
        memcpy(to, from, 1);
    else
        memory_copy_value(to, from, size);
}

static bool always_fits(uint32_t from, uint32_t to)
{
    if (kind_is_real(from))
        return to == TW_DOUBLE || to == from;
    return number_ranges[to].least <= number_ranges[from].least &&
           number_ranges[to].most >= number_ranges[from].most;
}

enum field_fate field_fate(const tw_field *field, const tw_type *to)
{
    const tw_field *other = tw_find_field(to, field->name);

    if (!other)
        return FIELD_REMOVED;
    if (field->kind != other->kind && !(is_number(field->kind) && is_number(other->kind)))
        return FIELD_UNRELATED;
    return field->kind != TW_CHARS && field_element_count(other) < field_element_count(field)
               ? FIELD_SHORTENED
               : FIELD_KEPT;
}

static struct transfer plan_field(const tw_field *from, const tw_field *to)
{
    struct transfer transfer = {.kind = TRANSFER_BYTES, .from = *from, .to = *to};
    const size_t count = smaller(field_element_count(from), field_element_count(to));

    if (from->kind == TW_CHARS) {
        transfer.kind = TRANSFER_TEXT;
        transfer.may_lose = to->bytes < from->bytes;
        return transfer;
    }
    transfer.from.bytes = (uint32_t)(count * tw_kind_size((tw_kind)from->kind));
    transfer.to.bytes = (uint32_t)(count * tw_kind_size((tw_kind)to->kind));
    if (from->kind != to->kind || from->kind == TW_BOOL) {
        transfer.kind = TRANSFER_NUMBERS;
        transfer.may_lose = !always_fits(from->kind, to->kind);
    }
    return transfer;
}

/* Makes it a transfer by name if some name has another number now, or none. */
static void plan_names(struct transfer *transfer, const tw_type *from, const tw_type *to)
{
    transfer->from_names = tw_find_enum(from, transfer->from.name);
    transfer->to_names = tw_find_enum(to, transfer->to.name);
    if (transfer->to_names && !enum_includes(transfer->to_names, transfer->from_names)) {
        transfer->kind = TRANSFER_NAMED;
        transfer->may_lose = true;
    }
}

static bool join(struct transfer *last, const struct transfer *next)
{
    if (last->kind != TRANSFER_BYTES || next->kind != TRANSFER_BYTES ||
        last->from.offset + last->from.bytes != next->from.offset ||
        last->to.offset + last->to.bytes != next->to.offset)
        return false;
    last->from.bytes += next->from.bytes;
    last->to.bytes += next->to.bytes;
    return true;
}

bool conversion_plan(struct conversion *conversion, const tw_type *from, const tw_type *to,
                     bool keep_unlisted)
{
    struct error difference;
    size_t covered = 0;

    conversion->from = from;
    conversion->to = to;
    conversion->transfers.count = 0;
    conversion->copies_first = keep_unlisted && layout_equal(from, to, &difference);
    conversion->verbatim = conversion->copies_first && enums_include(to, from);
    if (conversion->verbatim)
        return true;
    for (uint32_t i = 0; i < from->field_count; i++) {
        const tw_field *field = &from->fields[i];
        const enum field_fate fate = field_fate(field, to);

        if (fate == FIELD_REMOVED || fate == FIELD_UNRELATED)
            continue;

        struct transfer transfer = plan_field(field, tw_find_field(to, field->name));
        plan_names(&transfer, from, to);
        if (conversion->copies_first && transfer.kind != TRANSFER_NAMED)
            continue;
        covered += transfer.may_lose ? 0 : transfer.to.bytes;
        if (!(conversion->transfers.count &&
              join(&array_last(&conversion->transfers), &transfer)) &&
            !array_push(&conversion->transfers, transfer))
            return false;
    }
    conversion->covers_all = covered == to->bytes;
    conversion->verbatim = conversion->covers_all && from->bytes == to->bytes &&
                           conversion->transfers.count == 1 &&
                           conversion->transfers.items[0].kind == TRANSFER_BYTES;
    return true;
}

/* A text that shrinks keeps room for its end. */
static size_t text_room(const struct transfer *transfer)
{
    return transfer->may_lose ? transfer->to.bytes - 1 : transfer->from.bytes;
}

static bool text_fits(const struct transfer *transfer, const char *text, struct error *loss)
{
    const size_t length = strnlen(text, transfer->from.bytes);

    if (length <= text_room(transfer))
        return true;
    error_set(loss, TW_BAD_INPUT, "a text of %zu bytes, which char[%u] cannot hold", length,
              transfer->to.bytes);
    return false;
}

static bool renumber(const struct transfer *transfer, struct number *number)
{
    return transfer->kind != TRANSFER_NAMED ||
           enum_renumber(transfer->from_names, transfer->to_names, transfer->to.kind, number);
}

static bool numbers_fit(const struct transfer *transfer, const char *numbers, struct error *loss)
{
    for (size_t at = 0; at < transfer->from.bytes; at += number_ranges[transfer->from.kind].size) {
        struct number number = number_load(transfer->from.kind, numbers + at);
        char unused[sizeof(union element)];

        if (!renumber(transfer, &number)) {
            error_set(loss, TW_BAD_INPUT, "%s, which is no longer one of its names",
                      enum_name_of(transfer->from_names, number));
            return false;
        }
        if (number_store(transfer->to.kind, unused, number))
            continue;
        if (number.form == REAL)
            error_set(loss, TW_BAD_INPUT, "%.17g", number.real);
        else if (number.form == NATURAL)
            error_set(loss, TW_BAD_INPUT, "%" PRIu64, number.natural);
        else
            error_set(loss, TW_BAD_INPUT, "%" PRId64, number.negative);
        error_append(loss, ", which %s cannot hold", layout_kind_name((tw_kind)transfer->to.kind));
        return false;
    }
    return true;
}

bool conversion_is_lossless(const struct conversion *conversion, const char *from, size_t count,
                            struct error *loss)
{
    for (size_t i = 0; i < conversion->transfers.count; i++) {
        const struct transfer *transfer = &conversion->transfers.items[i];

        for (size_t row = 0; transfer->may_lose && row < count; row++) {
            const char *field = from + row * conversion->from->bytes + transfer->from.offset;

            if (transfer->kind == TRANSFER_TEXT ? text_fits(transfer, field, loss)
                                                : numbers_fit(transfer, field, loss))
                continue;
            error_prefix(loss, "field \"%s\" of \"%s\" has ", transfer->from.name,
                         conversion->from->name);
            return false;
        }
    }
    return true;
}

/* One field of consecutive values. */
struct stripe {
    char *to;
    const char *from;
    size_t to_stride;
    size_t from_stride;
    size_t count;
};

static void carry_bytes(size_t size, struct stripe stripe)
{
    for (size_t row = 0; row < stripe.count; row++)
        copy_element(stripe.to + row * stripe.to_stride, stripe.from + row * stripe.from_stride,
                     size);
}

static void carry_texts(const struct transfer *transfer, struct stripe stripe)
{
    for (size_t row = 0; row < stripe.count; row++) {
        char *to = stripe.to + row * stripe.to_stride;
        const char *from = stripe.from + row * stripe.from_stride;
        const size_t length = strnlen(from, text_room(transfer));

        memcpy(to, from, length);
        memset(to + length, 0, transfer->to.bytes - length);
    }
}

ALWAYS_INLINE void carry_element(uint32_t to_kind, uint32_t from_kind, struct stripe stripe)
{
    for (size_t row = 0; row < stripe.count; row++)
        (void)number_store(to_kind, stripe.to + row * stripe.to_stride,
                           number_load(from_kind, stripe.from + row * stripe.from_stride));
}

static void carry_numbers(const struct transfer *transfer, struct stripe stripe)
{
    const uint32_t from = transfer->from.kind;
    const uint32_t to = transfer->to.kind;

    for (size_t done = 0; done < transfer->from.bytes; done += number_ranges[from].size) {
        /* The common pairs get loops of their own, without a choice per element. */
        if (from == TW_FLOAT && to == TW_DOUBLE)
            carry_element(TW_DOUBLE, TW_FLOAT, stripe);
        else if (from == TW_BOOL && to == TW_BOOL)
            carry_element(TW_BOOL, TW_BOOL, stripe);
        else
            carry_element(to, from, stripe);
        stripe.from += number_ranges[from].size;
        stripe.to += number_ranges[to].size;
    }
}

static void carry_named(const struct transfer *transfer, struct stripe stripe, const char *defaults)
{
    const size_t from_size = number_ranges[transfer->from.kind].size;
    const size_t to_size = number_ranges[transfer->to.kind].size;

    for (size_t row = 0; row < stripe.count; row++) {
        for (size_t i = 0; i < transfer->from.bytes / from_size; i++) {
            char *to = stripe.to + row * stripe.to_stride + i * to_size;
            struct number number = number_load(
                transfer->from.kind, stripe.from + row * stripe.from_stride + i * from_size);

            if (!renumber(transfer, &number) || !number_store(transfer->to.kind, to, number))
                values_fill(to, to_size, 1,
                            defaults ? defaults + transfer->to.offset + i * to_size : NULL);
        }
    }
}

static void convert_block(const struct conversion *conversion, char *to, const char *from,
                          size_t count)
{
    if (conversion->copies_first)
        memcpy(to, from, count * conversion->to->bytes);
    else if (!conversion->covers_all)
        values_fill(to, conversion->to->bytes, count, conversion->to->defaults);
    for (size_t i = 0; i < conversion->transfers.count; i++) {
        const struct transfer *transfer = &conversion->transfers.items[i];
        const struct stripe stripe = {to + transfer->to.offset, from + transfer->from.offset,
                                      conversion->to->bytes, conversion->from->bytes, count};

        if (transfer->kind == TRANSFER_BYTES)
            carry_bytes(transfer->to.bytes, stripe);
        else if (transfer->kind == TRANSFER_TEXT)
            carry_texts(transfer, stripe);
        else if (transfer->kind == TRANSFER_NAMED)
            carry_named(transfer, stripe, conversion->to->defaults);
        else
            carry_numbers(transfer, stripe);
    }
}

void conversion_run(const struct conversion *conversion, char *to, const char *from, size_t count)
{
    const size_t to_size = conversion->to->bytes;
    const size_t from_size = conversion->from->bytes;

    if (!count || !to_size)
        return;
    if (conversion->verbatim) {
        memcpy(to, from, count * to_size);
        return;
    }

    const size_t block = BLOCK_BYTES / (to_size + from_size) + 1;
    for (size_t row = 0; row < count; row += block)
        convert_block(conversion, to + row * to_size, from + row * from_size,
                      smaller(block, count - row));
}

void conversion_free(struct conversion *conversion)
{
    array_free(&conversion->transfers);
}
