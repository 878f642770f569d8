/* A world's place on a bus that it shares with others, which may tick on other threads. */
#pragma once
#include "bus/messages.h"
#include "bus/posts.h"

#include <tickwell/bus.h>

struct member;

/* Null without memory. */
struct member *member_join(tw_bus *bus);
/* Null is ignored. */
void member_leave(struct member *member);

/* Says which events this world receives. Refused, changing nothing, if another world has one of
 * them with another layout. */
tw_status member_declare(struct member *member, const struct events *events, struct error *error);

/* Copies the untargeted posts that started in this world to the others. False without memory. */
bool member_send(struct member *member, const struct posts *posts);

/* What has arrived since the last call, until the next. Null if more came than a queue holds. */
const struct messages *member_receive(struct member *member);
