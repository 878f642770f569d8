#pragma once
#include <SDL.h>

/* Opens a file by its absolute path, or by its name in a folder. Null with the reason in
 * SDL_GetError. */
SDL_RWops *open_in_folder(const char *folder, const char *name);
