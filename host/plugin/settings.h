/* Plugins' settings as plain data. Plugin names and keys ignore case. */
#pragma once
#include "base/array.h"
#include "base/parse.h"

struct setting {
    const char *plugin;
    const char *key;
    const char *value;  /* as written, less its quotes */
    const char *origin; /* "world.ini:12" or "--set plugin.fish.x=1"; may be null */
    const char *folder; /* what a relative path is joined to; null for the working folder */
};

/* Zeroed is empty. It owns all its text. */
struct settings {
    ARRAY(struct setting) given; /* in the order given */
    char *folder;                /* for plugins' default paths; null for the working folder */
};

/* Copies a setting in, in place of any with that plugin and key. These are false without memory. */
bool settings_put(struct settings *settings, const struct setting *setting);
bool settings_set_folder(struct settings *settings, const char *folder);
bool settings_copy(struct settings *empty, const struct settings *from);

const struct setting *settings_find(const struct settings *settings, const char *plugin,
                                    const char *key);

/* Whether a plugin has the same keys and values in both. */
bool settings_agree(const struct settings *a, const struct settings *b, const char *plugin);

void settings_free(struct settings *settings);

/* A key that a plugin's init asked for. */
struct asked_setting {
    const char *key;
    const char *kind;     /* "number", "integer", "boolean", "text", "path" or "list" */
    const char *fallback; /* as it would be written; null if there is none */
};
