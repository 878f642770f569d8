#include "files.h"

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SDL_RWops *open_in_folder(const char *folder, const char *name)
{
    const bool is_absolute = name[0] == '/';
    char *path;

    if (asprintf(&path, "%s%s%s", is_absolute ? "" : folder, is_absolute ? "" : "/", name) < 0) {
        SDL_OutOfMemory();
        return NULL;
    }

    FILE *file = fopen(path, "rbe");
    SDL_RWops *stream = file ? SDL_RWFromFP(file, SDL_TRUE) : NULL;
    if (!file)
        SDL_SetError("%s: %s", path, strerror(errno));
    else if (!stream)
        fclose(file);
    free(path);
    return stream;
}
