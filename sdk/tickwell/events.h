/* The event bus. */
#ifndef TICKWELL_EVENTS_H
#define TICKWELL_EVENTS_H

#include "reflect.h"

#endif
