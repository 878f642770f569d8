#include "images.h"

#include "files.h"

#include <SDL_image.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell.h>

struct image {
    struct image *next;
    SDL_Texture *texture; /* null if it could not be loaded */
    char name[];
};

static SDL_Texture *load(const struct images *images, const char *name)
{
    SDL_RWops *file = open_in_folder(images->folder, name);
    const char *dot = strrchr(name, '.'); /* some formats are known by this alone */

    return mesh_texture(images->renderer,
                        file ? IMG_LoadTyped_RW(file, true, dot ? dot + 1 : NULL) : NULL,
                        images->smooth);
}

SDL_Texture *images_find(struct images *images, tw_context *tw, const char *name)
{
    for (const struct image *image = images->list; image; image = image->next) {
        if (strcmp(image->name, name) == 0)
            return image->texture;
    }

    const size_t name_size = strlen(name) + 1;
    struct image *image = malloc(sizeof *image + name_size);
    if (!image) {
        tw_fail(tw, "out of memory for the image \"%s\"", name);
        return NULL;
    }
    memcpy(image->name, name, name_size);
    image->next = images->list;
    images->list = image;
    image->texture = load(images, name);
    if (!image->texture)
        tw_log(tw, TW_WARNING, "cannot load the image \"%s\" (%s); a rectangle takes its place",
               name, SDL_GetError());
    return image->texture;
}

void images_free(struct images *images)
{
    for (struct image *image = images->list, *next; image; image = next) {
        next = image->next;
        if (image->texture)
            SDL_DestroyTexture(image->texture);
        free(image);
    }
    images->list = NULL;
}
