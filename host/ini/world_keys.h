/* The keys of world.ini's sections. Each reader adds to the file's data or to its problems. */
#pragma once
#include "ini/world_file.h"

void world_keys_read_world(struct world_file *file, const struct ini_section *section);
void world_keys_read_group(struct world_file *file, const struct ini_section *section,
                           const char *name);
void world_keys_read_plugin(struct world_file *file, const struct ini_section *section,
                            const char *name);

/* These come after all the plugins' sections. */
void world_keys_read_order(struct world_file *file, const struct ini_section *section);
void world_keys_read_system(struct world_file *file, const struct ini_section *section,
                            const char *name);
