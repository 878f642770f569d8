/* The names of keys, under any layout. */
#pragma once
#include <SDL.h>

/* What is printed on the key, in Latin letters. Valid until SDL is next asked for a key's name. */
const char *keys_name(const SDL_Keysym *key);
