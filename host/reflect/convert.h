/* The field converter: carries values from one layout to another by field name, and named values by
 * theirs. It serves files, reloads and the checksum. Values need no alignment on either side. */
#pragma once
#include "base/array.h"
#include "reflect/layout.h"

enum transfer_kind { TRANSFER_BYTES, TRANSFER_TEXT, TRANSFER_NUMBERS, TRANSFER_NAMED };

/* What becomes of one field, or of several that are neighbours on both sides. */
struct transfer {
    enum transfer_kind kind;
    tw_field from;
    tw_field to;
    const tw_enum *from_names, *to_names; /* for TRANSFER_NAMED */
    bool may_lose;                        /* some values would not fit */
};

/* Zeroed is empty. It points to the two layouts. */
struct conversion {
    const tw_type *from;
    const tw_type *to;
    ARRAY(struct transfer) transfers;
    bool verbatim;     /* whole values are copied */
    bool copies_first; /* whole values are copied, and then their named values renumbered */
    bool covers_all;   /* no byte of a new value is left to the defaults */
};

enum field_fate {
    FIELD_KEPT,
    FIELD_REMOVED,
    FIELD_SHORTENED, /* an array loses its last elements */
    FIELD_UNRELATED  /* number, text and entity do not convert to each other */
};

enum field_fate field_fate(const tw_field *field, const tw_type *to);

/* Plans for the fields that can be carried; all else in a new value gets the defaults. With
 * `keep_unlisted`, values of an equal layout are copied whole. Otherwise a text is zeroed after its
 * end and a bool becomes 0 or 1. False without memory. */
bool conversion_plan(struct conversion *conversion, const tw_type *from, const tw_type *to,
                     bool keep_unlisted);

/* Whether every number and text in `count` values fits. If not, `loss` names one that does not. */
bool conversion_is_lossless(const struct conversion *conversion, const char *from, size_t count,
                            struct error *loss);

/* A number that does not fit gets the default; a text is cut. */
void conversion_run(const struct conversion *conversion, char *to, const char *from, size_t count);

void conversion_free(struct conversion *conversion);
