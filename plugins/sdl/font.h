/* Finding and opening a font. */
#pragma once
#include <SDL_ttf.h>
#include <tickwell.h>

/* The `font` setting, as it is written and as a path. Both are null if it is not given. */
struct font_choice {
    const char *name, *path;
};

/* Opens the chosen file or else the family of that name. Failing that, it warns once and opens the
 * system's sans serif font, or returns null. */
TTF_Font *font_open(tw_context *tw, struct font_choice choice);

/* Null is ignored. */
void font_close(TTF_Font *font);
