/* The names that a type gives to the values of its fields. */
#pragma once
#include "base/error.h"
#include "reflect/scalar.h"

enum { MAX_ENUM_NAMES = 1024 };

/* How many entries `enums` has; none in a descriptor of 1.0. */
size_t enums_count(const tw_type *type);

/* Refuses names that are malformed or repeated, or that their field cannot hold. */
tw_status enums_check(const tw_type *type, struct error *error);

/* The bytes that enums_copy needs; zero for a type without names. */
size_t enums_size(const tw_type *type);
/* Gives `to` the names of `from`, kept in `room`. */
void enums_copy(tw_type *to, const tw_type *from, void *room);

/* Whether each name that both types have for a field stands for one number. */
bool enums_agree(const tw_type *a, const tw_type *b, struct error *difference);
/* Whether `a` has every name of `b`, for the same number. */
bool enums_include(const tw_type *a, const tw_type *b);

/* In these, `names` may be null. */
bool enum_includes(const tw_enum *names, const tw_enum *others);
const tw_enumerator *enum_by_name(const tw_enum *names, const char *name);
/* The first name of the number, or null. */
const char *enum_name_of(const tw_enum *names, struct number number);

static inline struct number enumerator_number(const tw_enumerator *enumerator, uint32_t kind)
{
    return kind == TW_UINT64
               ? (struct number){.form = NATURAL, .natural = (uint64_t)enumerator->value}
               : whole_number(enumerator->value);
}

/* Turns a number of `from` into the one that has its name in `to`, for a field of `to_kind`. It
 * stays if it has no name, or has only been renamed. False if its name is gone. */
bool enum_renumber(const tw_enum *from, const tw_enum *to, uint32_t to_kind, struct number *number);
