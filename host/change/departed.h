/* The names, parents and stable ids of the entities that the running submission has destroyed,
 * which its observers and hooks may still ask for. */
#pragma once
#include "store/store.h"

struct departure {
    tw_entity entity;
    tw_entity parent;
    const char *name; /* held */
    uint64_t id;      /* zero for none */
    uint32_t earlier; /* one more than the place of the last that had this index, or zero */
};

struct departed {
    ARRAY(struct departure) list;
    ARRAY(uint32_t) latest; /* by entity index, as `earlier`; local ones count from FIRST_LOCAL */
};

/* Notes what entities that are about to die have of the three. False without memory. */
bool departed_note(struct departed *departed, const struct store *store, const tw_entity *entities,
                   size_t count);

/* Zeroes for an entity that was not noted. */
struct departure departed_find(const struct departed *departed, tw_entity entity);

void departed_clear(struct departed *departed);
/* For an empty list. */
void departed_free(struct departed *departed);
