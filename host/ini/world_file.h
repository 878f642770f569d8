/* What a world.ini and its overrides say, as plain data. Reading it touches no world. */
#pragma once
#include "ini/ini.h"
#include "loop/rules.h"
#include "plugin/settings.h"

#include <tickwell/embed.h>

/* A path that can be opened as it is, or a name, and where it was given. */
struct placed_text {
    const char *text;
    const char *origin;
};

typedef ARRAY(struct placed_text) path_list;

struct plugin_section {
    const char *name;
    const char *origin;
    struct placed_text path; /* null to search */
    bool enabled;
};

struct world_request {
    const char *path;
    const char *const *overrides; /* ends with a null; may be null */
    tw_world_desc defaults;       /* the options to start from */
    bool headless;                /* the renderer's plugin counts as disabled */
};

/* All the text is the ini's. Keys that are absent, or bad, leave their defaults. */
struct world_file {
    struct ini ini;
    struct problems problems;
    const char *folder; /* null if the file could not be read */
    tw_world_desc options;
    double frame_rate; /* ticks a second in real time; zero to follow the fixed rate */
    path_list scenes;
    path_list plugin_path;
    struct placed_text renderer;
    struct placed_text bus;
    bool headless;
    bool detect_races;
    bool skip_unknown;
    ARRAY(struct plugin_section) plugins; /* in the file's order; the renderer is among them */
    struct settings settings;             /* of the enabled plugins */
    rule_array rules;                     /* less those that name a disabled plugin's systems */
};

/* Fills a zeroed `file`, which must be freed whatever the result; its `problems` say why that is
 * not TW_OK. */
tw_status world_file_read(struct world_file *file, const struct world_request *request);
void world_file_free(struct world_file *file);

bool world_file_is_renderer(const struct world_file *file, const char *plugin);

/* By the first `length` bytes of `name`, ignoring case; null if there is none. */
struct plugin_section *world_file_plugin(const struct world_file *file, const char *name,
                                         size_t length);
