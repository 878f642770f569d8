/* Plugins reading their settings, and the record of what they asked for. */
#pragma once
#include "plugin/plugins.h"

/* Reports as problems the keys that a plugin's init did not ask for. */
void config_report_unknown_keys(tw_world *world, const struct plugin *plugin);

/* Reports as problems the settings for plugins that the world does not have. */
void config_report_unknown_plugins(tw_world *world, const struct settings *settings);

/* Frees the record of an init's questions, and the text of the answers. */
void config_forget(struct plugin *plugin);

/* Whether the plugin has said that a key does not steer the simulation. */
bool config_is_local(const struct plugin *plugin, const char *key);
