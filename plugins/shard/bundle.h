/* Entities and messages on their way to another rank or to a file, with the addresses of all the
 * entities that they refer to. */
#pragma once
#include "mail.h"

/* An entity's id, and the rank that owns it. */
struct __attribute__((packed)) address {
    uint64_t id;
    uint32_t rank;
};

/* Of a live entity that has an id, which another rank will then know of. */
struct address address_of(struct shard *shard, tw_entity entity);

/* If it is not here, queues a ghost with nothing but its id. */
tw_entity entity_at_address(struct shard *shard, struct address address);

struct cargo {
    const tw_entity *entities; /* whole trees, parents first */
    size_t entity_count;
    const tw_letter *letters;
    size_t letter_count;
    bool is_for_file; /* so no rank is named, and no contact is made */
};

/* Appends a bundle to `bytes`, which may be null after a failure. */
bool bundle_write(struct shard *shard, const struct cargo *cargo, byte_list *bytes);

enum arrival { AS_OWN, AS_GHOSTS };

/* Brings what one or more bundles hold into the world, and submits. An entity that they only refer
 * to, and that is not here, gets a ghost with nothing but its id. `flags` are a tw_packer's. */
bool bundle_read(struct shard *shard, const byte_list *bytes, enum arrival arrival, uint32_t flags);

/* Queues the parting of an entity from its children. */
void release_children(tw_context *tw, tw_entity parent);
