/* The component of the `lifetime` plugin. */
#ifndef TICKWELL_PLUGINS_LIFETIME_H
#define TICKWELL_PLUGINS_LIFETIME_H

#include <tickwell.h>

/* The entity is destroyed by the fixed step that counts this down to zero. For a local entity the
 * frames count it down, at the same rate. */
typedef struct Lifetime {
    int32_t steps;
} Lifetime;

TW_TYPE(Lifetime, steps);

#endif
