#include "keys.h"

#include <stdbool.h>

/* The whole layout is judged, because the Greek and the Hebrew one have punctuation on the keys of
 * some letters, and Dvorak has too. */
static bool layout_is_latin(void)
{
    int letters = 0;

    for (SDL_Scancode place = SDL_SCANCODE_A; place <= SDL_SCANCODE_Z; place++) {
        const SDL_Keycode code = SDL_GetKeyFromScancode(place);

        letters += code >= SDLK_a && code <= SDLK_z;
    }
    return letters > (SDL_SCANCODE_Z - SDL_SCANCODE_A) / 2;
}

static bool is_in_typing_area(SDL_Scancode place)
{
    return (place >= SDL_SCANCODE_A && place <= SDL_SCANCODE_0) ||
           (place >= SDL_SCANCODE_MINUS && place <= SDL_SCANCODE_SLASH);
}

/* Keyboards for other scripts have the US layout printed beside their own, and SDL's names of
 * places are those of that layout. */
const char *keys_name(const SDL_Keysym *key)
{
    return is_in_typing_area(key->scancode) && !layout_is_latin()
               ? SDL_GetScancodeName(key->scancode)
               : SDL_GetKeyName(key->sym);
}
