/* Named actions, and the keys that they are bound to. */
#pragma once
#include "context/world.h"
#include "plugin/settings.h"

/* Whether a setting gives an action's keys, and so is the player's own and not the simulation's. */
bool actions_are_bound_by(const tw_world *world, const struct setting *setting);
