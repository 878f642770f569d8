/* Inputs from outside the simulation, for those who keep and repeat them. */
#pragma once
#include "context/world.h"
#include "loop/script.h"

/* Repeats, between ticks, what the program sent or amended for a tick that has not run. Unlike a
 * script's, such a post has yet to cross the shared bus. */
void outside_send_again(tw_world *world, const struct outside_item *item);

/* The component that inputs of that name may be given for. Null with the reason in `error`. */
struct type *outside_component(const tw_world *world, const char *name, struct error *error);

/* The world's layout of an event that a checked descriptor names. Null with the reason in `error`.
 */
const tw_type *outside_event(const tw_world *world, const tw_type *type, struct error *error);

/* The first step that has not taken its inputs. */
uint64_t outside_next_step(const tw_world *world);

/* Queues an item's value or event, whose descriptor is `type`, for that step or a later one. */
tw_status outside_queue(tw_context *tw, uint64_t step, const struct outside_item *item,
                        const tw_type *type, const char *call);
