#include "reflect/enums.h"

#include "base/text.h"
#include "reflect/layout.h"

#include <inttypes.h>

size_t enums_count(const tw_type *type)
{
    return type->size >= SIZE_THROUGH(tw_type, enum_count) && type->enums ? type->enum_count : 0;
}

const tw_enum *tw_find_enum(const tw_type *type, const char *field)
{
    for (size_t i = 0; type && field && i < enums_count(type); i++) {
        if (type->enums[i].count && strcmp(type->enums[i].field, field) == 0)
            return &type->enums[i];
    }
    return NULL;
}

const tw_enumerator *enum_by_name(const tw_enum *names, const char *name)
{
    for (size_t i = 0; names && i < names->count; i++) {
        if (strcmp(names->values[i].name, name) == 0)
            return &names->values[i];
    }
    return NULL;
}

const char *enum_name_of(const tw_enum *names, struct number number)
{
    for (size_t i = 0; names && i < names->count; i++) {
        if (names->values[i].value == number.negative)
            return names->values[i].name;
    }
    return NULL;
}

/* A scene may put a number in quotes, so no name may look like one. */
static bool is_name(const char *name)
{
    return layout_name_is_one_word(name) && !strchr("0123456789+-(", *name) &&
           text_is_utf8(name, strlen(name));
}

static tw_status check_enum(const tw_type *type, const tw_enum *names, struct error *error)
{
    const tw_field *field = tw_find_field(type, names->field);
    char unused[sizeof(union element)];

    if (!field || field->kind > TW_UINT64)
        return error_set(error, TW_BAD_INPUT,
                         "only a listed integer or enum can have named values");
    if (!names->values || names->count > MAX_ENUM_NAMES || tw_find_enum(type, field->name) != names)
        return error_set(error, TW_BAD_INPUT, "it takes one list of at most %d names",
                         MAX_ENUM_NAMES);
    for (const tw_enumerator *it = names->values; it < names->values + names->count; it++) {
        if (!is_name(it->name))
            return error_set(error, TW_BAD_INPUT,
                             "\"%s\" cannot name a value; list an enum's constants, not macros",
                             it->name ? it->name : "");
        if (enum_by_name(names, it->name) != it)
            return error_set(error, TW_BAD_INPUT, "the name \"%s\" is listed twice", it->name);
        if (!number_store(field->kind, unused, enumerator_number(it, field->kind)))
            return error_set(error, TW_BAD_INPUT, "\"%s\" is %" PRId64 ", which %s cannot hold",
                             it->name, it->value, layout_kind_name((tw_kind)field->kind));
    }
    return TW_OK;
}

tw_status enums_check(const tw_type *type, struct error *error)
{
    for (size_t i = 0; i < enums_count(type); i++) {
        const tw_enum *names = &type->enums[i];

        if (names->count && check_enum(type, names, error))
            return error_prefix(error, "field \"%s\" of \"%s\": ", names->field ? names->field : "",
                                type->name);
    }
    return TW_OK;
}

size_t enums_size(const tw_type *type)
{
    size_t size = 0;

    for (size_t i = 0; i < enums_count(type); i++) {
        const tw_enum *names = &type->enums[i];

        size += names->count ? sizeof *names + strlen(names->field) + 1 : 0;
        for (size_t k = 0; k < names->count; k++)
            size += sizeof *names->values + strlen(names->values[k].name) + 1;
    }
    return size;
}

void enums_copy(tw_type *to, const tw_type *from, void *room)
{
    tw_enum *const enums = room;
    size_t count = 0;
    size_t value_count = 0;

    for (size_t i = 0; i < enums_count(from); i++) {
        if (from->enums[i].count)
            enums[count++] = from->enums[i];
        value_count += from->enums[i].count;
    }

    tw_enumerator *value = (tw_enumerator *)(enums + count);
    char *text = (char *)(value + value_count);
    for (tw_enum *names = enums; names < enums + count; names++) {
        const tw_enumerator *given = names->values;

        names->field = text_place(&text, names->field);
        names->values = value;
        for (size_t k = 0; k < names->count; k++)
            *value++ = (tw_enumerator){text_place(&text, given[k].name), given[k].value};
    }
    /* A plugin built for 1.0 may copy the descriptor, and has room for no more than that size. */
    to->size = count ? sizeof *to : FIRST_TYPE_SIZE;
    to->enums = count ? enums : NULL;
    to->enum_count = count;
}

bool enums_agree(const tw_type *a, const tw_type *b, struct error *difference)
{
    for (size_t i = 0; i < enums_count(a); i++) {
        const tw_enum *names = &a->enums[i];
        const tw_enum *others = tw_find_enum(b, names->field);

        for (size_t k = 0; k < names->count; k++) {
            const tw_enumerator *other = enum_by_name(others, names->values[k].name);

            if (!other || other->value == names->values[k].value)
                continue;
            error_set(difference, TW_BAD_INPUT,
                      "\"%s\" of field \"%s\" is %" PRId64 " in the first and %" PRId64
                      " in the second",
                      other->name, names->field, names->values[k].value, other->value);
            return false;
        }
    }
    return true;
}

bool enum_includes(const tw_enum *names, const tw_enum *others)
{
    if (others && (names ? names->count : 0) < others->count)
        return false;
    for (size_t i = 0; names && others && i < others->count; i++) {
        const tw_enumerator *other = &others->values[i];
        const tw_enumerator *same = strcmp(names->values[i].name, other->name) == 0
                                        ? &names->values[i]
                                        : enum_by_name(names, other->name);

        if (!same || same->value != other->value)
            return false;
    }
    return true;
}

bool enums_include(const tw_type *a, const tw_type *b)
{
    for (size_t i = 0; i < enums_count(b); i++) {
        if (!enum_includes(tw_find_enum(a, b->enums[i].field), &b->enums[i]))
            return false;
    }
    return true;
}

bool enum_renumber(const tw_enum *from, const tw_enum *to, uint32_t to_kind, struct number *number)
{
    bool is_named = false;

    for (size_t i = 0; i < from->count; i++) {
        if (from->values[i].value != number->negative)
            continue;

        const tw_enumerator *same = enum_by_name(to, from->values[i].name);
        if (same) {
            *number = enumerator_number(same, to_kind);
            return true;
        }
        is_named = true;
    }

    const char *successor = enum_name_of(to, *number);
    return !is_named || (successor && !enum_by_name(from, successor));
}
