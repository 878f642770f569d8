/* For programs that own several worlds: a bus that they share. Each untargeted post that one world
 * delivers also reaches the others that know the event, at their own next sync. */
#ifndef TICKWELL_BUS_H
#define TICKWELL_BUS_H

#include "embed.h"

TW_BEGIN_DECLS

/* Held by its maker and by each world that has joined it. */
typedef struct tw_bus tw_bus;

/* Null without memory. Its worlds may tick on different threads. */
TW_API tw_bus *tw_bus_new(void);

/* Gives up the caller's hold; the bus lasts until its last world is freed. Null is ignored. */
TW_API void tw_bus_free(tw_bus *bus);

/* Joins a world to a bus, once and before its start. The start then fails if one of its events has
 * another layout in a world that started earlier. */
TW_API tw_status tw_world_share_bus(tw_world *world, tw_bus *bus);

TW_END_DECLS

#endif
