/* A listener and a joiner of a small game in one process. Their transport is in memory and has a
 * clock of its own, so a match goes the same way every time. */
#pragma once
#include "../../plugins/net/transport.h"

#include <tickwell/embed.h>

enum side { LISTENER, JOINER, SIDES };

/* Not yet started. The game's setting "stray_at" names a step in which this peer goes wrong. */
tw_world *pair_new_peer(enum side side, const tw_world_desc *options);
/* That many seconds pass, and each peer that still runs has a tick of one step. */
void pair_tick(tw_world *const peers[SIDES], double elapsed);
void pair_free(tw_world *const peers[SIDES]);

/* The two share link 0. False without memory. */
bool pair_deliver(enum side to, enum arrival_kind kind, int link, const uint8_t *bytes,
                  size_t size);
/* Damages the next packet. Each pair of bytes is a place, and the bits to flip there. */
void pair_damage(enum side to, const uint8_t *pairs, size_t size);
