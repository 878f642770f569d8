/* The part of each scene file that one of several processes has to parse. Together they parse all.
 */
#pragma once
#include "scene/sharing.h"

struct excerpt {
    /* The file without the other entries and their lines. It is not decoded, and it is empty if the
     * file was refused. */
    byte_array text;
    struct selection selection;
    uint64_t file_hash;
    struct error refusal; /* zeroed unless the file cannot be opened or converted */
};

typedef ARRAY(struct excerpt) excerpt_array;

/* For scenes that will be loaded in this order. The caller frees the excerpts in any case. */
tw_status excerpts_cut(const char *const *paths, size_t count, struct share share,
                       excerpt_array *excerpts, struct error *error);

void excerpts_free(excerpt_array *excerpts);
