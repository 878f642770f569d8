/* The Tickwell SDK: all that a plugin needs. Every symbol is in release 1.0 unless its comment
 * gives a later one. Plugins that draw or read keys also include <tickwell/renderer.h>, and
 * programs that own a world <tickwell/embed.h>. */
#ifndef TICKWELL_H
#define TICKWELL_H

#include "tickwell/clock.h"
#include "tickwell/components.h"
#include "tickwell/core.h"
#include "tickwell/diagnose.h"
#include "tickwell/entities.h"
#include "tickwell/events.h"
#include "tickwell/indexes.h"
#include "tickwell/introspect.h"
#include "tickwell/math.h"
#include "tickwell/observers.h"
#include "tickwell/plugin.h"
#include "tickwell/queries.h"
#include "tickwell/random.h"
#include "tickwell/reflect.h"
#include "tickwell/scenes.h"
#include "tickwell/snapshots.h"
#include "tickwell/systems.h"
#include "tickwell/transfer.h"
#include "tickwell/values.h"

#endif
