/* What the aids share in reporting: the words for authors and entities, and visits. */
#pragma once
#include "context/world.h"

/* Appends `system "fish.eat" (fish.c:12)`, then `, after ...` for each earlier link of a chain. */
void describe_author(struct error *text, const struct author *author, const char *site);

/* Appends `entity 5:1`, with its name if it has one. */
void describe_entity(struct error *text, const struct store *store, tw_entity entity);

/* Fails the run, since an aid that went on without memory would report less than there is. */
void report_no_memory(tw_world *world);

/* Starts the read-only frame in which a caller's visitor runs; end it with calls_leave. False,
 * after reporting the misuse, in a job. */
bool visit_begin(tw_context *tw, struct frame *frame, const char *call);
