/* Assembling a world from its file. */
#pragma once
#include "format/world_file.h"
#include "world/world.h"

/* What a world that was opened from a file keeps of that, as long as it lasts. */
struct opening {
    struct world_file file;
    ARRAY(char *) overrides; /* ends with a null */
    tw_world_desc defaults;
};

/* Null for a world that tw_world_open did not make. */
struct opening *opening_of(const tw_world *world);

/* Reads the file again, with the same overrides, as world_file_read does. */
tw_status opening_reread(const struct opening *opening, struct world_file *file);
