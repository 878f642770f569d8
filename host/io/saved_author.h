/* Authors in a stream. */
#pragma once
#include "base/author.h"
#include "io/stream.h"

/* By name, since owners' numbers differ between worlds. */
void author_write(struct writer *out, const struct author *author);

/* The author of a plugin that this world lacks belongs to the host. Null if the reader fails. */
struct author *authors_read(struct authors *authors, struct reader *in);
