/* Which entities some handle in the world leads to. */
#pragma once
#include "state.h"

struct references {
    uint32_t limit; /* only the indices below it are of interest */
    uint8_t *bits;  /* by index, for the caller to free */
};

/* Looks through components, buffers, listed plugin state and waiting messages. */
void references_find(struct shard *shard, struct references *references);

static inline bool references_lead_to(const struct references *references, tw_entity entity)
{
    return references->bits && (references->bits[entity.index / 8] >> entity.index % 8 & 1);
}
