/* What is wrong with an input, gathered so that one run can report all of it. Zeroed is none. */
#pragma once
#include "base/array.h"
#include "base/error.h"

struct problems {
    ARRAY(char *) messages; /* after the first hundred, one that says there are more */
    bool out_of_memory;
};

void problems_add(struct problems *problems, const struct error *error);
/* Adds "ORIGIN: message". A null origin is one for which there was no memory. */
void problems_at(struct problems *problems, const char *origin, const char *format, ...)
    TW_PRINTF(3, 4);
/* Notes a lack of memory unless `allocated`, and returns `allocated`. */
bool problems_allocated(struct problems *problems, bool allocated);

/* TW_OK, TW_BAD_INPUT or TW_NO_MEMORY. */
tw_status problems_status(const struct problems *problems);
void problems_free(struct problems *problems);
