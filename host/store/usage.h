/* In a world with ghosts: when each type was first written, and last read on a ghost. The type
 * tw_ghost stands for which entities exist, and what they have, and tw_stable_id for names. */
#pragma once
#include "store/query.h"

/* Whether such notes are taken of what the author does. Those who keep the ghosts need none. */
bool usage_concerns(const struct store *store, const struct author *author);

/* Not from a job. */
void usage_note_write(const struct store *store, struct type *type, const struct author *author);

/* For a read of a ghost: of its value, or else only of whether it has the type. */
void usage_note_read(const struct store *store, struct type *type, bool of_value,
                     const struct author *author);

/* Whatever it finds, since a ghost that is out of date may be missing from the answer. */
void usage_note_lookup(const struct store *store, struct type *type, const struct author *author);

/* When the answers of its look-ups change. */
void usage_note_reindex(const struct store *store, struct type *type);

/* For any entity; the first must be alive. */
void usage_note_renaming(const struct store *store, tw_entity entity, const struct author *author);
void usage_note_name_read(const struct store *store, tw_entity entity, const struct author *author);

/* For a query whose matches are about to be counted or listed, without their values. */
void usage_note_matches(const tw_query *query, const struct author *author);

/* For a query that is about to be iterated. */
void usage_note_query(const tw_query *query, const struct author *author);

/* For the scope of an observer that is about to be called. */
void usage_note_scope(const tw_query *scope, const struct author *author);

/* Whether reading the type on a ghost would tell nothing new, so that it need not pass the host. */
bool usage_knows_of_reads(const struct store *store, const struct type *type,
                          const struct author *author);
