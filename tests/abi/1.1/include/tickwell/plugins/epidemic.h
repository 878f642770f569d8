/* The components of the `epidemic` plugin. */
#ifndef TICKWELL_PLUGINS_EPIDEMIC_H
#define TICKWELL_PLUGINS_EPIDEMIC_H

#include <tickwell.h>

/* A partition: each agent has one. */
TW_TAG(Susceptible);
TW_TAG(Infected);
TW_TAG(Recovered);

#endif
