/* Named, versioned tables of functions that plugins offer each other. */
#pragma once
#include "plugin/plugins.h"

/* Whether `user` has taken a service that `provider` offers. */
bool services_link(const tw_world *world, owner_id user, owner_id provider);

/* Empties an owner's tables, whose addresses stay for its next init, and forgets what it used. */
void services_drop_owner(tw_world *world, owner_id owner);

/* After a reload: refuses if a table that is in use is no longer offered, or has shrunk. */
tw_status services_check(const tw_world *world, struct error *error);

void services_free(tw_world *world);
