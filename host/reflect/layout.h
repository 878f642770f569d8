/* Checking, copying and comparing reflected types, for components, events and plugin state. */
#pragma once
#include "base/descriptor.h"
#include "base/error.h"

#include <tickwell/reflect.h>

enum { MAX_TYPE_BYTES = 1 << 20, MAX_NAME_LENGTH = 255 };

/* The size of a tw_type of release 1.0. Later members are read through reflect/enums.h. */
#define FIRST_TYPE_SIZE SIZE_THROUGH(tw_type, defaults)

/* What a column holds for a buffer component. The items are the store's. */
struct buffer {
    void *items;
    uint32_t count;
    uint32_t capacity;
};

/* Whether `name` can stand in a query: no white space, control character or any of ",|!?". */
bool layout_name_is_valid(const char *name);

/* The same for a name that no query holds, which may therefore be "mut" or "changed". */
bool layout_name_is_one_word(const char *name);

/* Refuses a descriptor that is malformed, or whose fields overlap or lie outside the value. */
tw_status layout_check(const tw_type *type, struct error *error);

/* A deep copy of a checked descriptor, in one block for memory_free. Null without memory. */
tw_type *layout_copy(const tw_type *type);

/* Whether two types have one layout. If not, `difference` says which field differs and how. */
bool layout_equal(const tw_type *a, const tw_type *b, struct error *difference);

/* Whether the listed fields of two values have the same bytes. */
bool layout_values_equal(const tw_type *type, const void *a, const void *b);

/* Whether some bytes are neither in a listed field nor explained by alignment. */
bool layout_has_unlisted_bytes(const tw_type *type);

/* "int32", "float", "entity", "text", ... */
const char *layout_kind_name(tw_kind kind);

/* The length of an array or the capacity of a text; otherwise one. */
size_t field_element_count(const tw_field *field);
