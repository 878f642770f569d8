/* What the shares of the checksum are made of. Stored recordings rest on each of these. */
#pragma once
#include "store/entities.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static inline uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static inline uint64_t hash_number(uint64_t number, uint64_t seed)
{
    return XXH3_64bits_withSeed(&number, sizeof number, seed);
}

/* Spread over all bits, since xxHash folds a short input straight into its seed. */
static inline uint64_t entity_seed(tw_entity entity, uint64_t key)
{
    return (entity_key(entity) + key) * 0x9E3779B97F4A7C15ULL;
}
