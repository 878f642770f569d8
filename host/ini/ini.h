/* INI text as sections of keys and values, each with its place. It knows no particular key. */
#pragma once
#include "base/map.h"
#include "ini/problems.h"

enum { INI_MOST_BYTES = 4 * 1024 * 1024, INI_MOST_NAMES = 4096, INI_LONGEST_KEY = 190 };

struct ini_entry {
    const char *key;
    const char *value;   /* without comments or surrounding quotes; lines joined by a space */
    const char *origin;  /* "world.ini:12", or "--set world.seed=1" */
    const char *written; /* the value with a newline for each line that it passes */
    size_t line;         /* zero for an override */
};

struct ini_section {
    const char *name;
    const char *origin;
    size_t line;
    ARRAY(struct ini_entry) entries;
};

/* Zeroed is empty. It owns all its text. Names keep their case, and are compared without it. */
struct ini {
    const char *path;
    ARRAY(struct ini_section) sections;
    struct map texts;
};

/* Fills an empty `ini` from text as file_decode_text gives it, which this overwrites. A line that
 * has a problem is left out. */
void ini_read(struct ini *ini, const char *path, char *text, struct problems *problems);

/* Sets a key, in place of what the file says. The section is added if it is missing. */
void ini_override(struct ini *ini, const char *section, const char *key, const char *value,
                  const char *origin, struct problems *problems);

/* Null if there is none. */
struct ini_section *ini_find_section(const struct ini *ini, const char *name);
struct ini_entry *ini_find_entry(const struct ini_section *section, const char *key);

/* A copy of `text` that lasts as long as `ini`. Null if `text` is null, or without memory. */
const char *ini_keep(struct ini *ini, const char *text, struct problems *problems);

/* "PATH:LINE", kept likewise. */
const char *ini_origin(struct ini *ini, size_t line, struct problems *problems);

void ini_free(struct ini *ini);
