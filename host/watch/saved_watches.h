/* The watches' part of a snapshot. Second copies are saved only where they differ from their
 * values, and indexes not at all: a restore builds both before it replaces anything. */
#pragma once
#include "store/saved_store.h"
#include "watch/watch.h"

#define WATCHES_SECTION "(watched)"

/* After the store. Writes the section with its name, unless nothing is watched. */
void save_watches(struct saver *saver, const struct watches *watches);

/* Reads the body of the section, which a snapshot may lack. */
bool load_watches(struct loader *loader, struct reader *in);
/* Follows in either case. */
bool watches_build_incoming(struct loader *loader, struct watches *watches,
                            const struct incoming_store *incoming);

/* After the store is placed. The marks must have been dropped before that. */
void place_watches(struct watches *watches);
/* Ends a restore, whether it was placed or not. */
void watches_end_load(struct watches *watches);
