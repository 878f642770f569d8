/* Handles in packed entities, where keys stand for them. */
#pragma once
#include "context/world.h"
#include "reflect/convert.h"

#include <tickwell/transfer.h>

/* What comes before each component of a packed entity, and after the last. */
enum component_mark { NO_MORE_COMPONENTS, PLAIN_COMPONENT, WATCHED_COMPONENT };

struct keys {
    tw_context *tw;
    tw_packer packer;
};

/* Reads the descriptor for a call that the running callback may make despite `limits`; otherwise
 * reports the misuse. */
bool keys_begin(struct keys *keys, tw_context *tw, const tw_packer *packer, uint32_t limits,
                const char *call);

uint64_t keys_key_of(const struct keys *keys, tw_entity entity);
tw_entity keys_entity_of(const struct keys *keys, uint64_t key);

/* Whether a packed component of this type is nothing but the bytes in its column, so that it can be
 * copied as it is. `conversion` is between those two forms. */
bool keys_is_verbatim(const struct type *type, const struct conversion *conversion);

enum key_direction { TO_KEYS, TO_HANDLES };

/* Rewrites the entity fields of `count` values, which need no alignment. */
void keys_translate(const struct keys *keys, enum key_direction direction, const tw_type *layout,
                    char *values, size_t count);

/* Where `values` have the handle of TW_KEY_DEAD and `old` a dead one, gives them that. */
void keys_keep_dead(const struct keys *keys, const tw_type *layout, char *values, const char *old,
                    size_t count);
