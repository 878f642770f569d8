#include "reflect/value_reader.h"

#include "base/text.h"
#include "io/file.h"
#include "reflect/enums.h"
#include "reflect/json_text.h"
#include "reflect/layout.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <tickwell/scenes.h>

/* Below this, a double that is whole is the number that was written. */
#define EXACT_LIMIT 0x1p53
/* From this on, a double rounds to an infinite float. */
#define FLOAT_LIMIT 0x1.ffffffp127

enum { LONGEST_FIELD_NAME = 512 };

/* Reads decimal digits, and returns what follows them; null if there are none or too many. */
static const char *read_digits(const char *text, uint64_t *number)
{
    const char *at = text;

    for (*number = 0; *at >= '0' && *at <= '9'; at++) {
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, *at - '0', number))
            return NULL;
    }
    return at > text ? at : NULL;
}

static bool to_integer(const json_t *json, bool may_be_quoted, struct number *integer)
{
    const double real = json_real_value(json);
    const char *text = json_string_value(json);

    if (json_is_integer(json)) {
        *integer = whole_number(json_integer_value(json));
        return true;
    }
    if (json_is_real(json) && real > -EXACT_LIMIT && real < EXACT_LIMIT) {
        *integer = whole_number((int64_t)real);
        return real == (double)(int64_t)real;
    }
    if (!text || !may_be_quoted)
        return false;

    const char *end = read_digits(text + (*text == '-'), &integer->natural);
    integer->form = NATURAL;
    if (*text == '-' && integer->natural) {
        if (integer->natural - 1 > INT64_MAX)
            return false;
        *integer = whole_number(-(int64_t)(integer->natural - 1) - 1);
    }
    return end && !*end;
}

/* Text that is nearly a number gets a word on how to make it one. */
static tw_status refuse_number(const json_t *json, const char *wanted, bool may_be_quoted,
                               const struct place *place, struct error *error)
{
    const char *text = json_string_value(json);

    place_mismatch(place, error, wanted, json);
    if (text && strchr(text, ',') && strpbrk(text, "0123456789"))
        error_append(error, "; write numbers with a decimal point, and no comma or quotes");
    else if (text && !may_be_quoted && strpbrk(text, "0123456789") &&
             !text[strspn(text, "0123456789+-.eE ")])
        error_append(error, "; remove the quotes");
    return TW_BAD_INPUT;
}

/* Reads an integer from `lowest` to `highest`. */
static tw_status read_in_range(const json_t *json, int64_t lowest, uint64_t highest,
                               struct number *integer, const struct place *place,
                               struct error *error)
{
    const double real = json_real_value(json);
    const bool is_wide = highest > UINT32_MAX;
    char wanted[96];

    if (to_integer(json, is_wide, integer) &&
        (integer->form == NEGATIVE ? integer->negative >= lowest : integer->natural <= highest))
        return TW_OK;
    (void)snprintf(wanted, sizeof wanted, "a whole number in the range %" PRId64 " to %" PRIu64,
                   lowest, highest);
    refuse_number(json, wanted, is_wide, place, error);
    if (highest > INT64_MAX && real >= 0x1p63 && real <= 0x1p64)
        error_append(error, "; put an integer above 9223372036854775807 in quotes");
    else if (is_wide && fabs(real) >= EXACT_LIMIT && fabs(real) < 0x1p63)
        error_append(error, "; a number this large is exact only without a point or an exponent");
    return TW_BAD_INPUT;
}

tw_status value_read_count(const json_t *json, uint32_t limit, uint32_t *count,
                           const struct place *place, struct error *error)
{
    struct number integer = {0};
    const tw_status status = read_in_range(json, 0, limit, &integer, place, error);

    *count = (uint32_t)integer.natural;
    return status;
}

static tw_status read_integer(const json_t *json, tw_kind kind, char *bytes,
                              const struct place *place, struct error *error)
{
    struct number integer = {0};

    if (read_in_range(json, number_ranges[kind].least, number_ranges[kind].most, &integer, place,
                      error))
        return TW_BAD_INPUT;
    (void)number_store(kind, bytes, integer); /* it is in range */
    return TW_OK;
}

/* Text that starts as a number does is left to read_integer. */
static tw_status read_named(const json_t *json, tw_kind kind, const tw_enum *names, char *bytes,
                            const struct place *place, struct error *error)
{
    struct suggestion suggestion = {.word = json_string_value(json)};

    if (json_is_number(json) || (suggestion.word && strspn(suggestion.word, "0123456789+-")))
        return read_integer(json, kind, bytes, place, error);

    const bool is_word = suggestion.word && strlen(suggestion.word) == json_string_length(json);
    const tw_enumerator *found = is_word ? enum_by_name(names, suggestion.word) : NULL;
    if (found) {
        (void)number_store(kind, bytes, enumerator_number(found, kind)); /* enums_check saw to it */
        return TW_OK;
    }
    if (is_word)
        place_describe(place, error, "no value is named \"%s\"", suggestion.word);
    else
        place_mismatch(place, error, "a name in quotes or a whole number", json);
    for (size_t i = 0; is_word && i < names->count; i++)
        suggestion_consider(&suggestion, names->values[i].name);
    error_suggest(error, &suggestion);
    for (size_t i = 0; !suggestion.best && i < names->count; i++)
        error_append(error, "%s%s", i ? ", " : "; the names are ", names->values[i].name);
    return TW_BAD_INPUT;
}

static bool to_non_finite(const char *text, double *number)
{
    const char *word = text + (*text == '-' || *text == '+');

    if (text_equal_ignoring_case(word, "nan"))
        *number = NAN;
    else if (text_equal_ignoring_case(word, "infinity") || text_equal_ignoring_case(word, "inf"))
        *number = *text == '-' ? -INFINITY : INFINITY;
    else
        return false;
    return true;
}

static tw_status read_real(const json_t *json, tw_kind kind, char *bytes, const struct place *place,
                           struct error *error)
{
    double number = json_number_value(json);

    if (kind == TW_FLOAT && (number <= -FLOAT_LIMIT || number >= FLOAT_LIMIT))
        return place_mismatch(place, error, "a number in the range -3.4028235e38 to 3.4028235e38",
                              json);
    if (!json_is_number(json) &&
        !(json_is_string(json) && to_non_finite(json_string_value(json), &number)))
        return refuse_number(json, "a number", false, place, error);
    (void)number_store_real(kind, bytes, kind == TW_FLOAT ? (double)(float)number : number);
    return TW_OK;
}

static tw_status read_handle(struct value_reader *reader, const json_t *json, char *bytes,
                             const struct place *place)
{
    tw_entity entity = {0};

    if (!json_is_null(json) && !json_is_string(json))
        return place_mismatch(place, reader->error, "an entity, as text, or null", json);
    if (json_is_string(json) &&
        reader->read_entity(reader, json_string_value(json), place, &entity))
        return reader->error->status;
    memcpy(bytes, &entity, sizeof entity);
    return TW_OK;
}

static tw_status read_element(struct value_reader *reader, const json_t *json, tw_kind kind,
                              const tw_enum *names, char *bytes, const struct place *place)
{
    if (names)
        return read_named(json, kind, names, bytes, place, reader->error);
    if (kind_is_real(kind))
        return read_real(json, kind, bytes, place, reader->error);
    if (kind == TW_ENTITY)
        return read_handle(reader, json, bytes, place);
    if (kind != TW_BOOL)
        return read_integer(json, kind, bytes, place, reader->error);
    if (!json_is_boolean(json))
        return place_mismatch(place, reader->error, "true or false", json);
    *bytes = json_is_true(json);
    return TW_OK;
}

static tw_status read_elements(struct value_reader *reader, const json_t *list, tw_kind kind,
                               const tw_enum *names, char *bytes, const struct place *place)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (read_element(reader, json_array_get(list, i), kind, names,
                         bytes + i * tw_kind_size(kind), ITEM(place, i)))
            return reader->error->status;
    }
    return TW_OK;
}

static tw_status read_characters(struct value_reader *reader, const json_t *json, char *text,
                                 uint32_t capacity, const struct place *place)
{
    const size_t length = json_is_array(json) ? json_array_size(json) : json_string_length(json);

    if (!json_is_string(json) && !json_is_array(json))
        return place_mismatch(place, reader->error, "text", json);
    if (length > capacity)
        return place_error(place, reader->error, "the text has %zu bytes, and the field holds %u",
                           length, capacity);
    memset(text, 0, capacity);
    if (json_is_array(json))
        return read_elements(reader, json, TW_UINT8, NULL, text, place);
    memcpy(text, json_string_value(json), length);
    return TW_OK;
}

static tw_status read_field(struct value_reader *reader, const tw_field *field,
                            const tw_enum *names, char *bytes, const json_t *json,
                            const struct place *place)
{
    const tw_kind kind = (tw_kind)field->kind;
    const size_t count = field_element_count(field);

    if (kind == TW_CHARS)
        return read_characters(reader, json, bytes, field->bytes, place);
    /* Reflection cannot tell an array of one from its element, so both forms are right. */
    if (count == 1 && json_array_size(json) != 1)
        return read_element(reader, json, kind, names, bytes, place);
    if (!json_is_array(json))
        return place_mismatch(place, reader->error, "a list", json);
    if (json_array_size(json) > count)
        return place_error(place, reader->error, "the list has %zu items, and the field holds %zu",
                           json_array_size(json), count);
    return read_elements(reader, json, kind, names, bytes, place);
}

/* A walk over the nested objects of one value. */
struct members {
    struct value_reader *reader;
    const tw_type *type;
    char *value;
    uint64_t given; /* of the first 64 fields, since "pos.x" and "pos": {"x"} are one field */
    char name[LONGEST_FIELD_NAME]; /* the keys so far, joined by dots */
};

static bool has_members(const tw_type *type, const char *name)
{
    const size_t length = strlen(name);

    for (uint32_t i = 0; i < type->field_count; i++) {
        if (strncmp(type->fields[i].name, name, length) == 0 && type->fields[i].name[length] == '.')
            return true;
    }
    return false;
}

static tw_status refuse_member(const struct members *members, const struct place *place)
{
    const tw_type *type = members->type;
    struct value_reader *reader = members->reader;
    struct suggestion suggestion = {.word = members->name};

    place_describe(place, reader->error, "unknown field \"%s\" of \"%s\"", members->name,
                   type->name);
    for (uint32_t i = 0; i < type->field_count; i++)
        suggestion_consider(&suggestion, type->fields[i].name);
    error_suggest(reader->error, &suggestion);
    for (uint32_t i = 0; !suggestion.best && i < type->field_count; i++)
        error_append(reader->error, "%s%s", i ? ", " : "; it has ", type->fields[i].name);
    return reader->excuse ? reader->excuse(reader, type->name, members->name) : TW_BAD_INPUT;
}

static tw_status read_members(struct members *members, size_t prefix, json_t *object,
                              const struct place *place);

static tw_status read_member(struct members *members, size_t prefix, json_t *json,
                             const struct place *place)
{
    /* Leaves room for a dot and an empty key. */
    const size_t length = prefix + strnlen(place->key, sizeof members->name - 2 - prefix);

    memcpy(members->name + prefix, place->key, length - prefix);
    members->name[length] = '\0';

    const tw_field *field = tw_find_field(members->type, members->name);
    if (field) {
        const size_t index = (size_t)(field - members->type->fields);
        const uint64_t bit = index < 64 ? (uint64_t)1 << index : 0;

        if (members->given & bit)
            return place_error(place, members->reader->error, "\"%s\" is given twice", field->name);
        members->given |= bit;
        return read_field(members->reader, field, tw_find_enum(members->type, field->name),
                          members->value + field->offset, json, place);
    }
    if (length + 2 == sizeof members->name || !has_members(members->type, members->name))
        return refuse_member(members, place);
    members->name[length] = '.';
    return read_members(members, length + 1, json, place);
}

static tw_status read_members(struct members *members, size_t prefix, json_t *object,
                              const struct place *place)
{
    const char *key = NULL;
    json_t *json = NULL;

    if (!json_is_object(object))
        return place_mismatch(place, members->reader->error, "an object of fields", object);
    json_object_foreach(object, key, json) {
        const tw_status status = read_member(members, prefix, json, MEMBER(place, key));
        if (status != TW_OK)
            return status;
    }
    return TW_OK;
}

tw_status value_read(struct value_reader *reader, const tw_type *type, char *value, json_t *json,
                     const struct place *place)
{
    struct members members = {.reader = reader, .type = type, .value = value};

    return read_members(&members, 0, json, place);
}

static tw_status read_numbered_entity(struct value_reader *reader, const char *text,
                                      const struct place *place, tw_entity *entity)
{
    uint64_t index = 0;
    uint64_t generation = 0;
    const char *rest = read_digits(text, &index);

    rest = rest && *rest == ':' ? read_digits(rest + 1, &generation) : NULL;
    if (!rest || *rest || index > UINT32_MAX || !generation || generation > UINT32_MAX)
        return place_error(place, reader->error,
                           "expected \"INDEX:GENERATION\" or null, found \"%s\"", text);
    *entity = (tw_entity){(uint32_t)index, (uint32_t)generation};
    return TW_OK;
}

tw_status value_parse(const tw_type *type, const tw_field *field, char *bytes, size_t size,
                      const char *json, struct error *error)
{
    const char *name = field ? field->name : type->name;
    struct value_reader reader = {.error = error, .read_entity = read_numbered_entity};
    char *copy = memory_duplicate(bytes, size);
    byte_array text = {0};
    json_t *root = NULL;

    if (!copy || !array_append(&text, json, strlen(json)))
        error_no_memory(error);
    else if (file_decode_text(name, &text, error) == TW_OK)
        root = json_text_parse(name, &text, error);

    tw_status status = error->status;
    if (root) {
        status = field ? read_field(&reader, field, NULL, copy, root, MEMBER(NULL, name))
                       : value_read(&reader, type, copy, root, MEMBER(NULL, name));
        if (status == TW_OK)
            memcpy(bytes, copy, size);
    }
    json_decref(root);
    array_free(&text);
    memory_free(copy);
    return status;
}
