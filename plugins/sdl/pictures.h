/* The textures of images and glyphs, made when first drawn. */
#pragma once
#include "mesh.h"

struct pictures;

/* Without a `font`, text is left out. Null without memory. */
struct pictures *pictures_new(SDL_Renderer *renderer, const char *folder, const char *font);
/* No mesh that uses them may be painted afterwards. Null is ignored. */
void pictures_free(struct pictures *pictures);

/* Both return false with the reason in SDL_GetError. */
bool pictures_add_sprites(struct pictures *pictures, struct mesh *mesh, const tw_drawing *drawing);
bool pictures_add_text(struct pictures *pictures, struct mesh *mesh, const tw_drawing *drawing);

/* The path of a font that this system has, or null. */
const char *pictures_system_font(void);
