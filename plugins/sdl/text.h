/* Text, which SDL_ttf lays out a line at a time. A line is kept for as long as each frame uses it.
 */
#pragma once
#include "font.h"
#include "mesh.h"

enum { TEXT_LISTS = 256 };

struct piece;

/* The caller sets the first two; the rest starts zeroed. The font is opened when first needed. */
struct text {
    SDL_Renderer *renderer;
    struct font_choice choice;
    bool has_looked_for_font;
    bool has_warned;
    TTF_Font *font;
    int font_size;
    struct piece *pieces[TEXT_LISTS];
};

/* Drops what the last frame did not use. Its mesh may not be painted afterwards. */
void text_begin_frame(struct text *text);
void text_free(struct text *text);

void text_add(struct text *text, tw_context *tw, struct mesh *mesh, const tw_drawing *drawing);
/* In pixels, as `size` is. */
tw_extent text_measure(struct text *text, tw_context *tw, float size, const char *words);
