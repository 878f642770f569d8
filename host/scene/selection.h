/* What goes with the text of an excerpt, so that it can be read as a part of its file. */
#pragma once
#include "base/array.h"
#include "base/error.h"
#include "base/map.h"

/* The copies of an entry that one of several processes makes. If it makes none, it has read the
 * entry only because others refer to it. */
struct portion {
    uint32_t first, count;
};

/* Lines of the file that are missing right before a line of the excerpt. */
struct gap {
    uint32_t line, count;
};

struct selection {
    const char *path;
    ARRAY(struct portion) portions; /* by entry */
    ARRAY(struct gap) gaps;         /* by line */
    /* The keys of those names in it that some child in an earlier scene has. It cannot be known
     * which entity such a name means. */
    struct map unclear_names;
};

/* For a reference: of its first name. */
uint64_t selection_key(const char *reference);

/* Notes that a line is left out before that one of the excerpt. False without memory. */
bool selection_skip_line(struct selection *selection, uint32_t line);

/* Gives a message that starts with "PATH:LINE" the file's line in place of the excerpt's. Each
 * message needs that once, before it is shown. The selection may be null. */
void selection_correct_line(const struct selection *selection, struct error *error);

void selection_free(struct selection *selection);
