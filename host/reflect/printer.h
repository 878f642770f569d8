/* Printing reflected values as JSON, into a buffer or through it to a stream. Never allocates. */
#pragma once
#include <tickwell/scenes.h>

struct printer {
    char *buffer;
    size_t capacity;
    size_t used;
    size_t total; /* with what was drained or did not fit */
    /* Empties a full buffer. Without it, what does not fit is only counted. */
    tw_write_fn *drain;
    void *drain_data;
    bool failed; /* `drain` has refused, and is not called again */
    /* Prints a handle that is not null; by default as "INDEX:GENERATION". */
    void (*print_entity)(struct printer *printer, tw_entity entity);
};

enum { LONGEST_FORMATTED = 255 };

void print_text(struct printer *printer, const char *text);
/* For short pieces: what is longer than LONGEST_FORMATTED is cut. */
void print_format(struct printer *printer, const char *format, ...) TW_PRINTF(2, 3);
/* The inside of a JSON string. A byte that is not UTF-8 becomes U+FFFD. */
void print_escaped(struct printer *printer, const char *text, size_t length);
/* As a JSON string. */
void print_quoted(struct printer *printer, const char *text);

/* All the listed fields of a struct. `value` need not be aligned. */
void print_value(struct printer *printer, const tw_type *type, const char *value);

/* Drains what is left. False if any of the stream was refused. */
bool printer_flush(struct printer *printer);
