/* The textures of image files, made when first asked for. */
#pragma once
#include "mesh.h"

struct image;

/* The caller sets all but the list. */
struct images {
    SDL_Renderer *renderer;
    const char *folder;
    bool smooth;
    struct image *list;
};

/* Null for an image that cannot be loaded, which is warned of once. */
SDL_Texture *images_find(struct images *images, tw_context *tw, const char *name);

/* No mesh that uses them may be painted afterwards. */
void images_free(struct images *images);
