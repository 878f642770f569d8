/* The line on which each member and item of a parsed JSON document starts. */
#pragma once
#include "base/map.h"
#include "reflect/json_place.h"

/* Fill in the first three. The text is read again only when a line is asked for. */
struct json_document {
    const char *source;
    const char *text; /* as json_text_parse left it */
    json_t *root;
    struct map lines; /* by a hash of the path; for the owner to free */
};

/* The line of a member's key or of an item; of what encloses it, if the document lacks it. Zero
 * without memory. */
size_t document_line(struct json_document *document, const struct place *place);
